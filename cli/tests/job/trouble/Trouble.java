package trouble;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import shop.Plain;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Code that gets in an audit's way. The test deletes the file of {@link Gone}, and dates that of
 * {@link Newer}.
 */
@SuppressWarnings("serial")
public final class Trouble {
    abstract static class Numbers extends Plain<Integer> {
        void before(int number) {}

        @Override
        public void serialize(Integer number, DataOutputView out) throws IOException {
            before(number);
            out.writeInt(number);
        }

        @Override
        public Integer deserialize(DataInputView in) throws IOException {
            return in.readInt();
        }

        @Override
        public Integer copy(Integer from) {
            return from;
        }
    }

    public static class Prints extends Numbers {
        @Override
        void before(int number) {
            System.out.print("{\"error\": \u001b[2J<&>");
        }
    }

    public static class Exits extends Numbers {
        @Override
        void before(int number) {
            if (number < 0) {
                System.exit(3);
            }
        }
    }

    public static class Loops extends Numbers {
        @Override
        void before(int number) {
            while (number == Integer.MIN_VALUE) {
                Thread.onSpinWait();
            }
        }
    }

    public static class Initialiser extends Numbers {
        static final int LIMIT = Integer.parseInt("no limit");
    }

    static class Gone {}

    public static class Lacks extends Numbers {
        @Override
        void before(int number) {
            new Gone().hashCode();
        }
    }

    public static class Newer extends Numbers {}

    public static class RefusesAll extends Numbers {
        @Override
        void before(int number) {
            throw new UnsupportedOperationException();
        }
    }

    public static class Configured extends Numbers {
        public Configured(int width) {}

        @Override
        public TypeSerializerSnapshot<Integer> snapshotConfiguration() {
            return IntSerializer.INSTANCE.snapshotConfiguration();
        }
    }

    /** It is given a part that has state, and does not duplicate that. */
    public static class Wrapper<T> extends Plain<T> {
        private final TypeSerializer<T> part;

        public Wrapper(TypeSerializer<T> part) {
            this.part = part;
        }

        @Override
        public void serialize(T value, DataOutputView out) throws IOException {
            part.serialize(value, out);
        }

        @Override
        public T deserialize(DataInputView in) throws IOException {
            return part.deserialize(in);
        }

        @Override
        public T copy(T from) {
            return part.copy(from);
        }

        @Override
        public TypeSerializerSnapshot<T> snapshotConfiguration() {
            return part.snapshotConfiguration();
        }
    }

    public static class Cache extends Numbers {
        private static final Map<Short, Integer> SEEN = new ConcurrentHashMap<>();

        @Override
        public Integer deserialize(DataInputView in) throws IOException {
            int number = in.readInt();
            return SEEN.computeIfAbsent((short) number, key -> number);
        }
    }

    public static TypeSerializer<Integer> configured() {
        return new Configured(4);
    }

    public static final class Voucher {
        private final String code;

        public Voucher(String code) {
            if (!code.startsWith("VCH/")) {
                throw new IllegalArgumentException("no voucher");
            }
            this.code = code;
        }
    }

    public static Voucher voucher(short number) {
        return new Voucher("VCH/" + number);
    }

    /** A POJO with a field that falls back to Kryo. */
    public static class Cart {
        public int id;
        public Voucher voucher;
    }

    /** No POJO, for want of a getter. */
    public static class Hidden {
        private List<Float> prices;
    }
}
