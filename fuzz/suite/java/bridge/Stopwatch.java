package bridge;

import org.apache.flink.api.java.typeutils.runtime.kryo.KryoSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

import java.io.IOException;

/** Times Flink's Kryo as a task uses it: one serializer, one input and one output, all reused. */
final class Stopwatch {
    private static final KryoSerializer<Object> SERIALIZER = Codec.newKryo();
    private static final DataInputDeserializer IN = new DataInputDeserializer();
    private static final DataOutputSerializer OUT = new DataOutputSerializer(4096);

    private interface Pass {
        void run() throws IOException;
    }

    private Stopwatch() {}

    /**
     * Nanoseconds to read all the records once, and to write them. The caller repeats this to warm
     * it up.
     */
    static ObjectNode run(JsonNode hex, long millis) throws IOException {
        byte[][] records = new byte[hex.size()][];
        for (int index = 0; index < records.length; index++) {
            records[index] = Bridge.HEX.parseHex(hex.get(index).asText());
        }
        // The values are kept and then written, so that the compiler can discard no work.
        Object[] values = new Object[records.length];
        double read =
                nanosEach(
                        millis,
                        () -> {
                            for (int index = 0; index < records.length; index++) {
                                IN.setBuffer(records[index]);
                                values[index] = SERIALIZER.deserialize(IN);
                            }
                        });
        double write =
                nanosEach(
                        millis,
                        () -> {
                            for (Object value : values) {
                                OUT.clear();
                                SERIALIZER.serialize(value, OUT);
                            }
                        });
        return Bridge.object().put("read_nanos", read).put("write_nanos", write);
    }

    private static double nanosEach(long millis, Pass pass) throws IOException {
        long began = System.nanoTime();
        long passes = 0;
        do {
            pass.run();
            passes++;
        } while (System.nanoTime() - began < millis * 1_000_000);
        return (double) (System.nanoTime() - began) / passes;
    }
}
