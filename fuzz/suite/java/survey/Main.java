package truecopy.survey;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

import truecopy.contract.Fault;
import truecopy.contract.Loader;

import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;

/**
 * Answers one line of JSON with another until its input ends. docs/architecture.md names the
 * requests.
 */
public final class Main {
    static final ObjectMapper JSON = new ObjectMapper();
    private static final int PROTOCOL = 1;
    private static final PrintStream REPLIES = System.out;

    private Main() {}

    public static void main(String[] arguments) throws Throwable {
        new Loader(Main.class).enter(Main.class, "serve", "");
    }

    static ObjectNode object() {
        return JSON.createObjectNode();
    }

    /** Keeps the start of what the job prints, which must not be taken for a reply. */
    private static final class Printed extends OutputStream {
        private static final int LONGEST = 100;
        private final ByteArrayOutputStream start = new ByteArrayOutputStream();

        @Override
        public synchronized void write(int next) {
            if (start.size() < LONGEST) {
                start.write(next);
            }
        }

        synchronized String take() {
            String line = start.toString(UTF_8).strip().lines().findFirst().orElse(null);
            start.reset();
            return line;
        }
    }

    static void serve(String unused) throws IOException {
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        Printed printed = new Printed();
        System.setIn(InputStream.nullInputStream());
        System.setOut(new PrintStream(printed, true, UTF_8));
        System.setErr(System.out);
        String about =
                "Flink "
                        + EnvironmentInformation.getVersion()
                        + ", Java "
                        + System.getProperty("java.version");
        send(object().put("protocol", PROTOCOL).put("about", about));

        Requests requests = new Requests();
        Watchdog watchdog = new Watchdog(Main::send);
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            JsonNode request = JSON.readTree(line);
            ObjectNode reply;
            watchdog.begin(request.path("seconds").asInt(1));
            try {
                reply = requests.answer(request);
            } catch (Exception | Error failure) {
                reply = object().put("error", Fault.reason(failure));
            }
            watchdog.end();
            Thread.interrupted();
            send(reply.put("printed", printed.take()));
        }
        // The job may have started threads that would keep the JVM alive.
        Runtime.getRuntime().halt(0);
    }

    /** It starts a line of its own, whatever native code has printed. */
    private static void send(ObjectNode reply) {
        REPLIES.writeBytes(("\n" + reply + "\n").getBytes(UTF_8));
        REPLIES.flush();
    }
}
