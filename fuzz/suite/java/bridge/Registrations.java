package bridge;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;

import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.java.typeutils.runtime.kryo.KryoSerializer;
import org.apache.flink.api.java.typeutils.runtime.kryo.Serializers;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/** A job's Kryo, set up by Flink itself, which therefore gives each class its real id. */
final class Registrations {
    /** What a job has given a serializer of its own is written by this one, which is never run. */
    @SuppressWarnings(
            "rawtypes") // The two versions of Kryo differ in the type of read's last parameter.
    public static final class Own extends Serializer implements Serializable {
        private static final long serialVersionUID = 1;

        @Override
        public void write(Kryo kryo, Output out, Object value) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Object read(Kryo kryo, Input in, Class type) {
            throw new UnsupportedOperationException();
        }
    }

    static final String AVRO_PLACEHOLDER = "org.apache.avro.generic.GenericData$Array";
    private static final int FIRST_JOB_ID = 85;

    /** The classes that were named, in any way. */
    final List<Class<?>> named = new ArrayList<>();

    final Kryo kryo;

    @SuppressWarnings({"unchecked", "rawtypes"}) // As for Own.
    Registrations(JsonNode job) throws ClassNotFoundException {
        SerializerConfigImpl config = new SerializerConfigImpl();
        load(job, "plain").forEach(config::registerKryoType);
        load(job, "with_class")
                .forEach(type -> config.registerTypeWithKryoSerializer(type, (Class) Own.class));
        load(job, "with_instance")
                .forEach(type -> config.registerTypeWithKryoSerializer(type, new Own()));
        load(job, "with_default")
                .forEach(type -> config.addDefaultKryoSerializer(type, (Class) Own.class));
        Class<?> own = load(job, "type").stream().findFirst().orElse(Object.class);
        kryo = new KryoSerializer<>(own, config).getKryo();
    }

    private List<Class<?>> load(JsonNode job, String key) throws ClassNotFoundException {
        List<Class<?>> classes = new ArrayList<>();
        for (JsonNode name : job.path(key)) {
            classes.add(Descriptor.load(name.asText()));
        }
        named.addAll(classes);
        return classes;
    }

    /** The name of the class for each id from 85 on. */
    List<String> byId() {
        List<String> names = new ArrayList<>();
        for (int id = FIRST_JOB_ID; kryo.getRegistration(id) != null; id++) {
            Class<?> type = kryo.getRegistration(id).getType();
            names.add(
                    type == Serializers.DummyAvroRegisteredClass.class
                            ? AVRO_PLACEHOLDER
                            : type.getName());
        }
        return names;
    }

    static int idAt(int position) {
        return FIRST_JOB_ID + position;
    }
}
