// Just enough of a client, on a real JVM. Its state root is a digest of its heap and its file, so the
// harness's own check after each reset covers both. A block makes the pools lose threads, and the
// collector commit, move and uncommit memory.
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Random;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

public class Server {
    static final String VALID = "{\"status\":\"VALID\"}";
    static final byte[][] state = new byte[2048][4096];
    static String head = "0x" + "1".repeat(64);
    static int number;
    static Path path;
    static RandomAccessFile file;
    static ThreadPoolExecutor pool;

    static String field(String request, String name) {
        Matcher match = Pattern.compile('"' + name + "\":\\s*\"?([^\",}]*)").matcher(request);
        return match.find() ? match.group(1) : "";
    }

    static void execute(String hash) throws Exception {
        Random random = new Random(hash.hashCode());
        ArrayList<byte[]> garbage = new ArrayList<>();
        for (int i = 0; i < 10000; i++) garbage.add(new byte[8192]);
        for (int i = 0; i < 200; i++) {
            byte[] page = new byte[4096];
            random.nextBytes(page);
            pool.submit(() -> state[random.nextInt(state.length)] = page).get();
            file.seek(random.nextInt(1 << 20));
            file.write(page);
        }
        garbage.clear();
        System.gc();

        pool.setKeepAliveTime(1, TimeUnit.MILLISECONDS);
        pool.allowCoreThreadTimeOut(true);
        while (pool.getPoolSize() > 0) Thread.sleep(5);
        startPool();
        head = hash;
        number++;
    }

    static void startPool() {
        pool = new ThreadPoolExecutor(4, 4, 1, TimeUnit.HOURS, new LinkedBlockingQueue<>());
        pool.prestartAllCoreThreads();
    }

    static String block() throws Exception {
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        for (byte[] page : state) digest.update(page);
        String root = HexFormat.of().formatHex(digest.digest(Files.readAllBytes(path)));
        return String.format(
                "{\"number\":\"0x%x\",\"hash\":\"%s\",\"stateRoot\":\"0x%s\"}", number, head, root);
    }

    static synchronized String answer(String request) throws Exception {
        String method = field(request, "method");
        if (method.startsWith("engine_newPayload")) {
            execute(field(request, "blockHash"));
            return VALID;
        }
        if (method.startsWith("engine_forkchoice")) return "{\"payloadStatus\":" + VALID + "}";
        if (method.equals("eth_getBlockByNumber")) return block();
        return method.equals("eth_getBlockByHash") ? "null" : "\"0x1\"";
    }

    static void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            String request = new String(exchange.getRequestBody().readAllBytes());
            String reply = "{\"id\":" + field(request, "id") + ",\"result\":" + answer(request) + "}";
            exchange.sendResponseHeaders(200, reply.length());
            exchange.getResponseBody().write(reply.getBytes());
        } catch (Exception failure) {
            failure.printStackTrace();
        }
    }

    public static void main(String[] args) throws IOException {
        path = Path.of(args[0], "state");
        file = new RandomAccessFile(path.toFile(), "rw");
        startPool();
        for (int i = 1; i <= 2; i++) {
            int port = Integer.parseInt(args[i]);
            HttpServer server =
                    HttpServer.create(new InetSocketAddress(InetAddress.getByName(args[3]), port), 0);
            server.createContext("/", Server::serve);
            server.start();
        }
    }
}
