import java.io.FileInputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.sql.Connection;
import java.sql.DriverManager;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.HMSHandler;
import org.apache.hadoop.hive.metastore.HMSHandlerProxyFactory;
import org.apache.hadoop.hive.metastore.IHMSHandler;
import org.apache.hadoop.hive.metastore.TSetIpAddressProcessor;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** As Hive2Server, for Hive 4. The second argument is the script that makes its tables. */
public class Hive4Server {
  public static void main(String[] args) throws Exception {
    try (Connection derby =
        DriverManager.getConnection(System.getProperty("javax.jdo.option.ConnectionURL"))) {
      org.apache.derby.tools.ij.runScript(
          derby, new FileInputStream(args[1]), "UTF-8", OutputStream.nullOutputStream(), "UTF-8");
    }
    Configuration conf = MetastoreConf.newMetastoreConf();
    IHMSHandler handler = HMSHandlerProxyFactory.getProxy(conf, new HMSHandler("test", conf), false);
    TServerSocket socket =
        new TServerSocket(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])));
    new TThreadPoolServer(
            new TThreadPoolServer.Args(socket).processor(new TSetIpAddressProcessor<>(handler)))
        .serve();
  }
}
