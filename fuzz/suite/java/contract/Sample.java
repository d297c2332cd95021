package truecopy.contract;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

import java.util.concurrent.Callable;

/**
 * One value of a case. Each use gets an object of its own, so no check sees what another did to it.
 */
final class Sample {
    final Picture picture;

    /** What a serializer wrote for it. */
    byte[] bytes;

    private final JsonNode plan;

    Sample(JsonNode plan) throws ReflectiveOperationException {
        this.plan = plan;
        picture = Picture.of(Values.build(plan));
    }

    Object make() {
        try {
            return Values.build(plan);
        } catch (ReflectiveOperationException failure) {
            throw new LinkageError("a value could not be made again", failure);
        }
    }

    /** Runs a call of the serializer's, for which an exception is a fault. */
    <T> T during(String call, Callable<T> work) {
        try {
            return work.call();
        } catch (Exception | Error thrown) {
            throw thrown instanceof Fault fault ? fault : Fault.of(thrown, call, picture);
        }
    }

    byte[] writeWith(TypeSerializer<Object> serializer, String call) {
        Object value = make();
        Output out = new Output();
        during(
                call,
                () -> {
                    serializer.serialize(value, out);
                    return null;
                });
        expect(value, call + " changed the value that it was given");
        return out.getCopyOfBuffer();
    }

    Object readWith(TypeSerializer<Object> serializer, byte[] written, String call) {
        Object back =
                during(call, () -> serializer.deserialize(new DataInputDeserializer(written)));
        expect(back, call + " gave another value");
        return back;
    }

    void expect(Object actual, String otherwise) {
        Fault.unlessSame(picture, actual, otherwise);
    }
}
