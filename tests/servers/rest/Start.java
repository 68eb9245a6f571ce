import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.server.Server;

/**
 * Runs Iceberg's own REST catalog on loopback. Each /NAME/v1 is a catalog of its own, in s3://lakes/NAME.
 * Arguments: a folder, its port, and the URL of the S3 server.
 */
public class Start extends HttpServlet {
    private static String folder;
    private static String s3;
    private final Map<String, RESTCatalogServlet> catalogs = new ConcurrentHashMap<>();

    public static void main(String[] arguments) throws Exception {
        folder = arguments[0];
        s3 = arguments[2];
        var context = new ServletContextHandler();
        context.addServlet(new ServletHolder(new Start()), "/*");
        var server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[1])));
        server.setHandler(context);
        server.start();
        server.join();
    }

    @Override
    protected void service(HttpServletRequest request, HttpServletResponse response) throws IOException, ServletException {
        String[] path = request.getRequestURI().split("/", 3);
        var inner = new HttpServletRequestWrapper(request) {
            @Override
            public String getRequestURI() {
                return "/" + path[2];
            }
        };
        catalogs.computeIfAbsent(path[1], Start::open).service(inner, response);
    }

    private static RESTCatalogServlet open(String name) {
        var catalog = new JdbcCatalog();
        catalog.initialize(name, Map.of(
                "uri", "jdbc:sqlite:" + folder + "/" + name + ".db?busy_timeout=30000",
                "clients", "1",
                "jdbc.schema-version", "V1",
                "warehouse", "s3://lakes/" + name + "/warehouse",
                "io-impl", "org.apache.iceberg.aws.s3.S3FileIO",
                "s3.endpoint", s3,
                "s3.path-style-access", "true",
                "s3.access-key-id", "testing",
                "s3.secret-access-key", "testing",
                "client.region", "us-east-1"));
        return new RESTCatalogServlet(new RESTCatalogAdapter(catalog));
    }
}
