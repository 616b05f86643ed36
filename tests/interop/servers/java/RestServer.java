import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Scan;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;

/** The reference REST server on a JDBC catalog. Arguments: a port and a folder. */
public class RestServer {
  /** Plans the long way round: to be polled for, and in pages of two tasks. */
  static class Adapter extends RESTCatalogAdapter {
    Adapter(JdbcCatalog catalog) {
      super(catalog);
      setPlanningBehavior(
          new PlanningBehavior() {
            @Override
            public int numberFileScanTasksPerPlanTask() {
              return 2;
            }

            @Override
            public boolean shouldPlanTableScanAsync(Scan<?, FileScanTask, ?> scan) {
              return true;
            }
          });
    }
  }

  public static void main(String[] args) throws Exception {
    JdbcCatalog catalog = new JdbcCatalog();
    catalog.setConf(new Configuration());
    catalog.initialize(
        "rest",
        Map.of(
            "uri", "jdbc:sqlite:" + args[1] + "/catalog.db",
            "warehouse", "file://" + args[1] + "/warehouse",
            "io-impl", System.getProperty("io-impl", "org.apache.iceberg.hadoop.HadoopFileIO"),
            "clients", "1",
            "jdbc.schema-version", "V1",
            "jdbc.strict-mode", "true"));

    HttpConfiguration http = new HttpConfiguration();
    http.setUriCompliance(UriCompliance.UNSAFE);
    Server server = new Server();
    ServerConnector connector = new ServerConnector(server, new HttpConnectionFactory(http));
    connector.setHost("127.0.0.1");
    connector.setPort(Integer.parseInt(args[0]));
    server.addConnector(connector);
    ServletContextHandler context = new ServletContextHandler();
    context.getServletHandler().setDecodeAmbiguousURIs(true);
    context.addServlet(new ServletHolder(new RESTCatalogServlet(new Adapter(catalog))), "/*");
    server.setHandler(context);
    server.start();
    server.join();
  }
}
