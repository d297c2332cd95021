package truecopy.contract;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputViewStreamWrapper;
import org.apache.flink.util.InstantiationUtil;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** What Flink asks of a serializer on one thread. Each check throws a {@link Fault}. */
final class Contract {
    /** So many bytes follow the last record, as the next one would. */
    private static final int FOLLOWING = 32;

    private final Subject subject;
    private final TypeSerializer<Object> serializer;
    private final List<Sample> samples;

    /** Each of the {@code samples}, of which there is at least one, has its bytes. */
    Contract(Subject subject, List<Sample> samples) {
        this.subject = subject;
        this.serializer = subject.fresh();
        this.samples = samples;
    }

    void run(String check) {
        switch (check) {
            case "round-trip" ->
                    each(
                            "deserialize",
                            (it, at) -> it.readWith(serializer, it.bytes, "deserialize"));
            case "framing" -> framing();
            case "short-reads" -> shortReads();
            case "reuse" -> reuse();
            case "copy" -> each("copy", (it, at) -> copy(it, "copy", serializer::copy));
            case "copy-reuse" -> copyReuse();
            case "stream-copy" -> streamCopy();
            case "length" -> length();
            case "duplicate" -> duplicate();
            case "snapshot" -> snapshot();
            case "shipping" -> shipping();
            case "restart" -> samples.forEach(sample -> Elsewhere.expect(subject, sample));
            default -> throw new IllegalArgumentException("there is no check " + check);
        }
    }

    /**
     * Makes a call for each sample, and then sees that no later call has changed what an earlier
     * one gave.
     */
    private void each(String call, BiFunction<Sample, Integer, Object> make) {
        List<Object> results = new ArrayList<>();
        samples.forEach(sample -> results.add(make.apply(sample, results.size())));
        for (int at = 0; at + 1 < results.size(); at++) {
            samples.get(at)
                    .expect(results.get(at), "a later call changed what " + call + " had given");
        }
    }

    private byte[] stream() {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        samples.forEach(sample -> all.writeBytes(sample.bytes));
        all.writeBytes("U".repeat(FOLLOWING).getBytes(StandardCharsets.US_ASCII));
        return all.toByteArray();
    }

    private static <T> T consuming(
            Sample sample, DataInputDeserializer in, String call, Callable<T> work) {
        int before = in.available();
        T result = sample.during(call, work);
        int taken = before - in.available();
        if (taken != sample.bytes.length) {
            String detail =
                    call
                            + " took "
                            + taken
                            + " bytes from a stream, of a record of "
                            + sample.bytes.length;
            throw new Fault("misread", null, detail, sample.picture);
        }
        return result;
    }

    private void framing() {
        Output out = new Output();
        for (Sample sample : samples) {
            int start = out.length();
            sample.during(
                    "serialize",
                    () -> {
                        serializer.serialize(sample.make(), out);
                        return null;
                    });
            sample.bytes = Arrays.copyOfRange(out.getSharedBuffer(), start, out.length());
        }
        DataInputDeserializer in = new DataInputDeserializer(stream());
        for (Sample sample : samples) {
            Object back = consuming(sample, in, "deserialize", () -> serializer.deserialize(in));
            sample.expect(back, "deserialize gave another value, with more bytes after the record");
        }
    }

    /**
     * A restore reads from a file system, where {@code read} may give fewer bytes than were asked
     * for.
     */
    private void shortReads() {
        for (Sample sample : samples) {
            InputStream trickle =
                    new ByteArrayInputStream(sample.bytes) {
                        @Override
                        public synchronized int read(byte[] into, int offset, int length) {
                            return super.read(into, offset, Math.min(length, 1));
                        }
                    };
            String call = "deserialize, from a stream that gives a byte at a time,";
            Object back =
                    sample.during(
                            call,
                            () -> serializer.deserialize(new DataInputViewStreamWrapper(trickle)));
            sample.expect(back, call + " gave another value");
        }
    }

    /** A new instance, where the serializer has one, the value before this one, and the last. */
    private List<Object> targetsFor(Sample sample) {
        List<Object> targets = new ArrayList<>();
        try {
            Object blank = serializer.createInstance();
            targets.addAll(blank == null ? List.of() : List.of(blank));
        } catch (RuntimeException none) {
            // Flink's own have none for some types.
        }
        Sample before = samples.get(Math.floorMod(samples.indexOf(sample) - 1, samples.size()));
        Sample last = samples.get(samples.size() - 1);
        Stream.of(before, last).distinct().forEach(other -> targets.add(other.make()));
        return targets;
    }

    private void reuse() {
        for (Sample sample : samples) {
            for (Object target : targetsFor(sample)) {
                String call = "deserialize into " + Picture.of(target);
                DataInputDeserializer in = new DataInputDeserializer(sample.bytes);
                Object back = sample.during(call, () -> serializer.deserialize(target, in));
                sample.expect(back, call + " gave another value");
                if (in.available() > 0 && isReadWhole(sample)) {
                    throw new Fault(
                            "misread",
                            null,
                            call + " left " + in.available() + " bytes",
                            sample.picture);
                }
            }
        }
    }

    /** If not, {@link #framing} has the fault. */
    private boolean isReadWhole(Sample sample) {
        DataInputDeserializer in =
                new DataInputDeserializer(
                        Arrays.copyOf(sample.bytes, sample.bytes.length + FOLLOWING));
        try {
            subject.fresh().deserialize(in);
            return in.available() == FOLLOWING;
        } catch (IOException | RuntimeException failure) {
            return false;
        }
    }

    private Object copy(Sample sample, String call, UnaryOperator<Object> copier) {
        Object source = sample.make();
        Object copy = sample.during(call, () -> copier.apply(source));
        sample.expect(copy, call + " gave another value");
        sample.expect(source, call + " changed its source");
        Sharing.Part shared = Sharing.between(source, copy, sample.make());
        if (shared != null) {
            String what = shared.object().getClass().getSimpleName();
            String claim = serializer.isImmutableType() ? ", and isImmutableType is true" : "";
            throw new Fault(
                    "aliased",
                    shared.at(),
                    call + " shares a mutable " + what + " with its source" + claim,
                    sample.picture);
        }
        return copy;
    }

    private void copyReuse() {
        for (Sample sample : samples) {
            try {
                copy(sample, "copy", serializer::copy);
            } catch (Fault ofThePlainCopy) {
                continue;
            }
            for (Object target : targetsFor(sample)) {
                copy(
                        sample,
                        "copy into " + Picture.of(target),
                        source -> serializer.copy(source, target));
            }
        }
    }

    private void streamCopy() {
        String call = "copy from stream to stream";
        DataInputDeserializer in = new DataInputDeserializer(stream());
        TypeSerializer<Object> reader = subject.fresh();
        for (Sample sample : samples) {
            Output out = new Output();
            try {
                consuming(
                        sample,
                        in,
                        call,
                        () -> {
                            serializer.copy(in, out);
                            return null;
                        });
                DataInputDeserializer copied = new DataInputDeserializer(out.getCopyOfBuffer());
                Object back =
                        sample.during(
                                "deserialize, after a " + call + ",",
                                () -> reader.deserialize(copied));
                sample.expect(back, call + " gave another value");
                if (copied.available() > 0) {
                    throw new Fault(
                            "misread",
                            null,
                            call + " wrote " + copied.available() + " bytes too many",
                            sample.picture);
                }
            } catch (Fault fault) {
                if (isReadWhole(sample)) {
                    throw fault;
                }
                return;
            }
        }
    }

    private void length() {
        for (Sample sample : samples) {
            int length = sample.during("getLength", serializer::getLength);
            if (length >= 0 && length != sample.bytes.length) {
                String detail =
                        "getLength is "
                                + length
                                + ", and serialize wrote "
                                + sample.bytes.length
                                + " bytes";
                throw new Fault("misdeclared", null, detail, sample.picture);
            }
        }
    }

    private void exchange(TypeSerializer<Object> other, String name) {
        if (other == null) {
            throw new Fault("refused", null, name + " is null", null);
        }
        for (Sample sample : samples) {
            sample.readWith(other, sample.bytes, "deserialize of " + name);
            sample.readWith(
                    serializer,
                    sample.writeWith(other, "serialize of " + name),
                    "deserialize of what " + name + " wrote");
        }
    }

    private void duplicate() {
        Sample first = samples.get(0);
        exchange(first.during("duplicate", serializer::duplicate), "the duplicate");
        exchange(
                first.during("duplicate", serializer::duplicate),
                "the duplicate of a used serializer");
    }

    /** One that is made where it is used, as in {@code open}, need not be serializable at all. */
    private void shipping() {
        TypeSerializer<Object> shipped;
        try {
            shipped = InstantiationUtil.clone(serializer, Contract.class.getClassLoader());
        } catch (IOException | ClassNotFoundException neverShipped) {
            return;
        }
        exchange(shipped, "the shipped serializer");
    }

    private void snapshot() {
        Sample first = samples.get(0);
        Output out = new Output();
        first.during(
                "writing the snapshot",
                () -> {
                    TypeSerializerSnapshot<Object> snapshot = serializer.snapshotConfiguration();
                    if (snapshot == null) {
                        throw new Fault("refused", null, "snapshotConfiguration gave null", null);
                    }
                    TypeSerializerSnapshot.writeVersionedSnapshot(out, snapshot);
                    return null;
                });
        DataInputDeserializer in = new DataInputDeserializer(out.getCopyOfBuffer());
        TypeSerializerSnapshot<Object> stored =
                first.during(
                        "reading the snapshot",
                        () ->
                                TypeSerializerSnapshot.readVersionedSnapshot(
                                        in, Contract.class.getClassLoader()));
        if (in.available() > 0) {
            throw new Fault(
                    "misread",
                    null,
                    "readSnapshot left " + in.available() + " bytes of the snapshot",
                    null);
        }
        TypeSerializer<Object> restored =
                first.during("restoreSerializer", stored::restoreSerializer);
        samples.forEach(
                sample ->
                        sample.readWith(
                                restored, sample.bytes, "deserialize of the restored serializer"));
        TypeSerializerSchemaCompatibility<Object> verdict =
                first.during(
                        "resolveSchemaCompatibility",
                        () ->
                                subject.fresh()
                                        .snapshotConfiguration()
                                        .resolveSchemaCompatibility(stored));
        if (verdict == null || verdict.isIncompatible()) {
            throw new Fault(
                    "misdeclared",
                    null,
                    "it is said to be incompatible with its own snapshot",
                    null);
        } else if (verdict.isCompatibleWithReconfiguredSerializer()) {
            TypeSerializer<Object> again = verdict.getReconfiguredSerializer();
            samples.forEach(
                    sample ->
                            sample.readWith(
                                    again,
                                    sample.bytes,
                                    "deserialize of the reconfigured serializer"));
        }
    }
}
