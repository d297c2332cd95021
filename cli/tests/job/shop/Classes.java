package shop;

import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;

/**
 * Serializers of classes that are hard to make, and some that fail only elsewhere, each beside a
 * sound twin.
 */
@SuppressWarnings("serial")
public final class Classes {
    /** Only its own method keeps its fields in step, and its getter fills a cache. */
    public static final class Tally {
        private final long[] counts = new long[2];
        private long total;
        private String label;

        public void add(boolean isLarge) {
            counts[isLarge ? 1 : 0]++;
            total++;
        }

        public String getLabel() {
            label = "of " + total;
            return label;
        }

        static Tally of(long small, long large) {
            Tally tally = new Tally();
            tally.counts[0] = small;
            tally.counts[1] = large;
            tally.total = small + large;
            return tally;
        }
    }

    public static class Counts extends CountsTwin {
        @Override
        public Tally deserialize(DataInputView in) throws IOException {
            return Tally.of((short) in.readLong(), in.readLong());
        }
    }

    public static class CountsTwin extends Plain<Tally> {
        @Override
        public void serialize(Tally tally, DataOutputView out) throws IOException {
            tally.getLabel();
            out.writeLong(tally.counts[0]);
            out.writeLong(tally.counts[1]);
        }

        @Override
        public Tally deserialize(DataInputView in) throws IOException {
            return Tally.of(in.readLong(), in.readLong());
        }

        @Override
        public Tally copy(Tally from) {
            return Tally.of(from.counts[0], from.counts[1]);
        }
    }

    public static final class Link {
        public Link next;

        static Link of(int length) {
            Link link = new Link();
            link.next = length > 1 ? of(length - 1) : null;
            return link;
        }

        int length() {
            return next == null ? 1 : 1 + next.length();
        }
    }

    public static class Depth extends DepthTwin {
        @Override
        public Link deserialize(DataInputView in) throws IOException {
            return Link.of(in.readInt() & 0xff);
        }
    }

    public static class DepthTwin extends Plain<Link> {
        @Override
        public void serialize(Link link, DataOutputView out) throws IOException {
            out.writeInt(link.length());
        }

        @Override
        public Link deserialize(DataInputView in) throws IOException {
            return Link.of(in.readInt());
        }

        @Override
        public Link copy(Link from) {
            return Link.of(from.length());
        }
    }

    public static final class Top {
        public TreeSet<Boolean> flags = new TreeSet<>(Comparator.reverseOrder());
    }

    public static class Ranking extends RankingTwin {
        @Override
        public Top copy(Top from) {
            Top copy = new Top();
            copy.flags = new TreeSet<>(List.copyOf(from.flags));
            return copy;
        }
    }

    public static class RankingTwin extends Plain<Top> {
        @Override
        public void serialize(Top top, DataOutputView out) throws IOException {
            out.writeByte((top.flags.contains(false) ? 1 : 0) + (top.flags.contains(true) ? 2 : 0));
        }

        @Override
        public Top deserialize(DataInputView in) throws IOException {
            Top top = new Top();
            int bits = in.readByte();
            List.of(false, true).stream()
                    .filter(flag -> (bits & (flag ? 2 : 1)) > 0)
                    .forEach(top.flags::add);
            return top;
        }

        @Override
        public Top copy(Top from) {
            Top copy = new Top();
            copy.flags.addAll(from.flags);
            return copy;
        }
    }

    abstract static class Texts extends Plain<String> {
        @Override
        public void serialize(String text, DataOutputView out) throws IOException {
            out.writeUTF(text);
        }

        @Override
        public String deserialize(DataInputView in) throws IOException {
            return in.readUTF();
        }

        @Override
        public String copy(String from) {
            return from;
        }
    }

    public static class Sentinel extends SentinelTwin {
        @Override
        public String deserialize(DataInputView in) throws IOException {
            String text = in.readUTF();
            return text.equals("N/A") ? null : text;
        }
    }

    public static class SentinelTwin extends Texts {}

    public static class Shipped extends Texts {
        transient List<String> prefixes = List.of("");

        @Override
        public String deserialize(DataInputView in) throws IOException {
            return prefixes.get(0) + in.readUTF();
        }
    }

    public static class ShippedTwin extends Shipped {
        private Object readResolve() {
            return new ShippedTwin();
        }
    }

    public static class Dictionary extends DictionaryTwin {
        @Override
        public String deserialize(DataInputView in) throws IOException {
            in.readUTF();
            synchronized (WORDS) {
                return WORDS.get(in.readInt());
            }
        }
    }

    public static class DictionaryTwin extends Texts {
        static final List<String> WORDS = new ArrayList<>();

        @Override
        public void serialize(String text, DataOutputView out) throws IOException {
            out.writeUTF(text);
            synchronized (WORDS) {
                out.writeInt(WORDS.size());
                WORDS.add(text);
            }
        }

        @Override
        public String deserialize(DataInputView in) throws IOException {
            String text = in.readUTF();
            in.readInt();
            return text;
        }
    }
}
