package truecopy.contract;

import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

import java.io.IOException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;

/** Stands for the JVM that restores a checkpoint. Its classes are its own, and it never writes. */
final class Elsewhere {
    private static final Loader LOADER = new Loader(Elsewhere.class);
    private static final Map<String, Subject> SUBJECTS = new HashMap<>();

    private Elsewhere() {}

    static void expect(Subject subject, Sample sample) {
        String call = "deserialize, where no static field has seen the value,";
        String request = HexFormat.of().formatHex(sample.bytes) + " " + subject.spelling;
        String back;
        try {
            back = (String) LOADER.enter(Elsewhere.class, "read", request);
        } catch (Throwable thrown) {
            throw Fault.of(thrown, call, sample.picture);
        }
        if (!back.equals(sample.picture.spelled(Integer.MAX_VALUE))) {
            Fault fault =
                    new Fault("value-changed", null, call + " gave another value", sample.picture);
            fault.cameBack =
                    back.substring(
                            0,
                            back.offsetByCodePoints(
                                    0, Math.min(back.codePointCount(0, back.length()), 150)));
            throw fault;
        }
    }

    static String read(String request) throws IOException, ReflectiveOperationException {
        String[] parts = request.split(" ", 2);
        if (!SUBJECTS.containsKey(parts[1])) {
            JsonNode spelling = new ObjectMapper().readTree(parts[1]);
            SUBJECTS.put(parts[1], Subject.of(spelling.get(0), spelling.get(1)));
        }
        DataInputDeserializer in = new DataInputDeserializer(HexFormat.of().parseHex(parts[0]));
        return Picture.of(SUBJECTS.get(parts[1]).fresh().deserialize(in))
                .spelled(Integer.MAX_VALUE);
    }
}
