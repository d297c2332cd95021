package shop;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;

/** Serializers with one method wrong, each beside a sound twin. */
@SuppressWarnings("serial")
public final class Methods {
    public static class Padded extends Orders {
        @Override
        public void serialize(Order order, DataOutputView out) throws IOException {
            super.serialize(order, out);
            out.write(new byte[order.counts.size() % 2]);
        }
    }

    public static class PaddedTwin extends Padded {
        @Override
        public Order deserialize(DataInputView in) throws IOException {
            Order order = super.deserialize(in);
            in.skipBytesToRead(order.counts.size() % 2);
            return order;
        }
    }

    public static class ShortRead extends Orders {
        @Override
        String readName(DataInputView in) throws IOException {
            byte[] bytes = new byte[in.readInt()];
            in.read(bytes, 0, bytes.length);
            return new String(bytes, UTF_8);
        }
    }

    public static class ShortReadTwin extends Orders {}

    public static class Stale extends Orders {
        @Override
        public Order deserialize(Order reuse, DataInputView in) throws IOException {
            return readInto(reuse, in);
        }
    }

    public static class StaleTwin extends Orders {
        @Override
        public Order deserialize(Order reuse, DataInputView in) throws IOException {
            reuse.counts.clear();
            return readInto(reuse, in);
        }
    }

    public static class Shallow extends Orders {
        @Override
        public Order copy(Order from) {
            Order copy = super.copy(from);
            copy.counts = from.counts;
            return copy;
        }
    }

    /** What it holds is neither shown nor changed, so it is its own copy. */
    public static final class Digest {
        private final int[] words;
        private int hash;

        public Digest(int first, int second) {
            words = new int[] {first, second};
        }

        int word(int at) {
            return words[at];
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Digest digest && digest.hashCode() == hashCode();
        }

        @Override
        public int hashCode() {
            hash = words[0] ^ words[1];
            return hash;
        }
    }

    public static class ShallowTwin extends Plain<Digest> {
        @Override
        public void serialize(Digest digest, DataOutputView out) throws IOException {
            out.writeInt(digest.word(0));
            out.writeInt(digest.hashCode());
        }

        @Override
        public Digest deserialize(DataInputView in) throws IOException {
            int first = in.readInt();
            return new Digest(first, in.readInt() ^ first);
        }

        @Override
        public Digest copy(Digest from) {
            return from;
        }
    }

    public static class Length extends ShallowTwin {
        @Override
        public int getLength() {
            return 4;
        }
    }

    public static class LengthTwin extends ShallowTwin {
        @Override
        public int getLength() {
            return 8;
        }
    }

    public static class StreamCopy extends ShallowTwin {
        @Override
        public void copy(DataInputView in, DataOutputView out) throws IOException {
            out.write(in, 4);
        }
    }

    public static class StreamCopyTwin extends ShallowTwin {
        @Override
        public void copy(DataInputView in, DataOutputView out) throws IOException {
            out.write(in, 8);
        }
    }

    public static class CopyInto extends CopyIntoTwin {
        @Override
        public Order copy(Order from, Order reuse) {
            String old = reuse.name;
            super.copy(from, reuse).name = from.name.isEmpty() ? old : from.name;
            return reuse;
        }
    }

    public static class CopyIntoTwin extends Orders {
        @Override
        public Order copy(Order from, Order reuse) {
            reuse.id = from.id;
            reuse.name = from.name;
            reuse.counts.clear();
            reuse.counts.addAll(from.counts);
            return reuse;
        }
    }

    abstract static class Offset extends Orders {
        long offset = 7;

        @Override
        void writeId(long id, DataOutputView out) throws IOException {
            out.writeLong(id + offset);
        }

        @Override
        long readId(DataInputView in) throws IOException {
            return in.readLong() - offset;
        }
    }

    public static class Duplicate extends Offset {
        @Override
        public TypeSerializer<Order> duplicate() {
            Offset duplicate = new Duplicate();
            duplicate.offset = 0;
            return duplicate;
        }
    }

    public static class DuplicateTwin extends Offset {
        @Override
        public TypeSerializer<Order> duplicate() {
            return new DuplicateTwin();
        }
    }

    public static class Restore extends Offset {
        @Override
        public TypeSerializerSnapshot<Order> snapshotConfiguration() {
            return new ShortReadTwin().snapshotConfiguration();
        }
    }

    public static class RestoreTwin extends Offset {}
}
