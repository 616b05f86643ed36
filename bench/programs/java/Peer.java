import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Files;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.expressions.ExpressionParser;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.ObjectMapper;

/** The Java library, answering those of ../../served.py's requests that need only metadata. */
public class Peer {
  /** Hadoop's local file system would add its own cost. */
  static class LocalIO implements FileIO {
    public InputFile newInputFile(String path) {
      return Files.localInput(path);
    }

    public OutputFile newOutputFile(String path) {
      throw new UnsupportedOperationException();
    }

    public void deleteFile(String path) {
      throw new UnsupportedOperationException();
    }
  }

  static List<String> plan(Table table, JsonNode terms) throws IOException {
    TableScan scan = table.newScan();
    for (JsonNode term : terms) {
      scan = scan.filter(ExpressionParser.fromJson(term.toString(), table.schema()));
    }
    List<String> paths = new ArrayList<>();
    try (CloseableIterable<FileScanTask> tasks = scan.planFiles()) {
      tasks.forEach(task -> paths.add(task.file().location()));
    }
    return paths;
  }

  static Object answer(JsonNode request) throws IOException {
    var operations = new StaticTableOperations(request.get("path").asText(), new LocalIO());
    return switch (request.get("action").asText()) {
      case "plan" -> plan(new BaseTable(operations, "t"), request.get("terms"));
      case "history" -> operations.current().snapshots().size();
      default -> throw new IllegalArgumentException("no such action: " + request);
    };
  }

  public static void main(String[] arguments) throws IOException {
    var json = new ObjectMapper();
    var in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null; ) {
      System.out.println(json.writeValueAsString(answer(json.readTree(line))));
    }
  }
}
