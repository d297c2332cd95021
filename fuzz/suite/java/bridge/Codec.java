package bridge;

import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.java.typeutils.runtime.kryo.KryoSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

import java.io.IOException;

/** A real serializer of untyped values, with its default settings. */
interface Codec {
    byte[] write(Object value) throws IOException;

    Object read(byte[] message) throws IOException;

    Object copy(Object value);

    default boolean canCopy() {
        return true;
    }

    Codec duplicate();

    static Codec named(String name) {
        return switch (name) {
            case "kryo" -> new FlinkKryo(newKryo());
            case "jackson" -> new Jackson(new ObjectMapper());
            default -> throw new IllegalArgumentException("there is no codec " + name);
        };
    }

    static KryoSerializer<Object> newKryo() {
        return new KryoSerializer<>(Object.class, new SerializerConfigImpl());
    }

    static String versions() {
        return "Flink "
                + EnvironmentInformation.getVersion()
                + ", Jackson "
                + Bridge.JSON.version()
                + ", Java "
                + System.getProperty("java.version");
    }

    record FlinkKryo(KryoSerializer<Object> serializer) implements Codec {
        @Override
        public byte[] write(Object value) throws IOException {
            DataOutputSerializer out = new DataOutputSerializer(64);
            serializer.serialize(value, out);
            return out.getCopyOfBuffer();
        }

        @Override
        public Object read(byte[] message) throws IOException {
            return serializer.deserialize(new DataInputDeserializer(message));
        }

        @Override
        public Object copy(Object value) {
            return serializer.copy(value);
        }

        @Override
        public Codec duplicate() {
            return new FlinkKryo(serializer.duplicate());
        }
    }

    /** Plain JSON, read back with no type to go by, as a journal reads an {@code Object} field. */
    record Jackson(ObjectMapper mapper) implements Codec {
        @Override
        public byte[] write(Object value) throws IOException {
            return mapper.writeValueAsBytes(value);
        }

        @Override
        public Object read(byte[] message) throws IOException {
            return mapper.readValue(message, Object.class);
        }

        @Override
        public Object copy(Object value) {
            throw new UnsupportedOperationException("Jackson has no deep copy");
        }

        @Override
        public boolean canCopy() {
            return false;
        }

        @Override
        public Codec duplicate() {
            return this;
        }
    }
}
