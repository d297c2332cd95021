package bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.function.LongFunction;

/**
 * Answers one line of JSON with another until its input ends. docs/kryo.md describes the requests.
 */
public final class Bridge {
    static final ObjectMapper JSON = new ObjectMapper();
    static final HexFormat HEX = HexFormat.of();
    private static final int PROTOCOL = 1;

    private final Map<Long, Codec> instances = new HashMap<>();

    private Bridge() {}

    public static void main(String[] arguments) throws IOException {
        // Whatever a job's classes print must not be taken for a reply.
        PrintStream replies = System.out;
        System.setOut(System.err);
        // A request that never ends must not keep this process alive without its parent.
        ProcessHandle.current().parent().ifPresent(parent -> parent.onExit().thenRun(Bridge::halt));

        Bridge bridge = new Bridge();
        send(replies, object().put("protocol", PROTOCOL).put("about", versionsQuietly()));
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            send(replies, bridge.replyTo(line));
        }
    }

    static ObjectNode object() {
        return JSON.createObjectNode();
    }

    /**
     * Flink's logger starts here, and its warning that it has no backend must not pass for a JVM's
     * last words.
     */
    private static String versionsQuietly() {
        PrintStream errors = System.err;
        System.setErr(new PrintStream(OutputStream.nullOutputStream()));
        try {
            return Codec.versions();
        } finally {
            System.setErr(errors);
        }
    }

    private static void halt() {
        Runtime.getRuntime().halt(1);
    }

    private static void send(PrintStream replies, ObjectNode reply) throws IOException {
        replies.write((JSON.writeValueAsString(reply) + "\n").getBytes(UTF_8));
        replies.flush();
    }

    private ObjectNode replyTo(String line) {
        try {
            return answer(JSON.readTree(line));
        } catch (Exception | LinkageError | VirtualMachineError failure) {
            Throwable root = rootCause(failure);
            String cause =
                    root instanceof StackOverflowError
                            ? "stack-overflow"
                            : root instanceof OutOfMemoryError ? "out-of-memory" : "refused";
            return object().put("error", root.toString()).put("cause", cause);
        }
    }

    static Throwable rootCause(Throwable failure) {
        return failure.getCause() == null ? failure : rootCause(failure.getCause());
    }

    private ObjectNode answer(JsonNode request) throws Exception {
        String op = request.required("op").asText();
        return switch (op) {
            case "hold" -> valueReply(Notation.of(value(request)));
            case "open" -> keep(request, Codec.named(request.required("codec").asText()));
            case "duplicate" -> keep(request, instance(request, "of").duplicate());
            case "close" -> {
                instances.remove(request.required("instance").asLong());
                yield object();
            }
            case "write" ->
                    object().put("hex", HEX.formatHex(instance(request).write(value(request))));
            case "read" -> {
                byte[] message = HEX.parseHex(request.required("hex").asText());
                yield valueReply(Notation.of(instance(request).read(message)));
            }
            case "copy" -> {
                Object source = value(request);
                yield valueReply(Notation.ofCopy(source, instance(request).copy(source)));
            }
            case "describe" ->
                    object().set(
                                    "classes",
                                    Descriptor.of(
                                            request.required("classes"), request.path("job")));
            case "sample" ->
                    object().put("hex", HEX.formatHex(Codec.named("kryo").write(sample(request))));
            case "time" ->
                    Stopwatch.run(request.required("records"), request.required("millis").asLong());
            default -> throw new IllegalArgumentException("there is no op " + op);
        };
    }

    private static Object value(JsonNode request) throws ReflectiveOperationException {
        return Builder.build(request.required("value"));
    }

    private static Object sample(JsonNode request) throws ReflectiveOperationException {
        Object maker =
                Class.forName(request.required("class").asText()).getConstructor().newInstance();
        return ((LongFunction<?>) maker).apply(request.required("seed").asLong());
    }

    private static ObjectNode valueReply(JsonNode value) {
        return object().set("value", value);
    }

    private ObjectNode keep(JsonNode request, Codec codec) {
        instances.put(request.required("instance").asLong(), codec);
        return codec.canCopy() ? object() : object().put("copy", false);
    }

    private Codec instance(JsonNode request) {
        return instance(request, "instance");
    }

    private Codec instance(JsonNode request, String key) {
        Codec codec = instances.get(request.required(key).asLong());
        if (codec == null) {
            throw new IllegalArgumentException("instance " + request.get(key) + " is not open");
        }
        return codec;
    }
}
