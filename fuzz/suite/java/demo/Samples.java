package demo;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

// The classes that generated values are made of. A test holds them to the descriptor that the
// generator reads.
// Fields are public so that Jackson sees them.

class Empty {}

class Point {
    public int x, y;
}

final class Tag {
    public String name;
}

class Holder {
    public Object value;
}

class Pair {
    public Object left, right;
}

class Node {
    public String label;
    public Node next;
}

final class FinalNode {
    public FinalNode next;
    public int v;
}

class Prims {
    public byte b;
    public char c;
    public double d;
    public float f;
    public int i;
    public long j;
    public short s;
    public boolean z;
}

class Boxes {
    public Byte b;
    public Character c;
    public Double d;
    public Float f;
    public Integer i;
    public Long j;
    public Short s;
    public Boolean z;
}

class Arrs {
    public byte[] bytes;
    public int[] ints;
    public String[] names;
    public Object[] objects;
    public Point[] points;
    public Tag[] tags;
}

class Typed {
    public BigDecimal amount;
    public Instant at;
    public Color color;
    public Number number;
    public Op op;
    public Point point;
    public Tag tag;
    public UUID uuid;
}

// Which fields are written, and in what order.

class Order {
    public int b, a2, a10, a, _u, Z;
}

class Base {
    public long id;
    public String name;
}

class Derived extends Base {
    public int age;
    public String zip;
}

class Shadow extends Base {
    public long id;
}

class Skips {
    public static int everyone;
    public transient int cached;
    public int kept;
}

class NoCtor {
    public final int partition;
    public final String topic;

    NoCtor(int partition, String topic) {
        this.partition = partition;
        this.topic = topic;
    }
}

// Type arguments, which Kryo takes as hints.

class Box<T> {
    public T item;
}

class BoxUser {
    public Box<String> box;
}

class Names {
    public List<String> names;
}

class Nested {
    public Map<String, List<Integer>> index;
    public List<List<String>> rows;
}

class Generic {
    public Map<String, Long> counts;
    public Map<String, Object> extra;
    public List<String> names;
    public List<Point> points;

    @SuppressWarnings("rawtypes") // Its lack of a hint is the point.
    public List raw;
}

class Hints {
    public List<byte[]> blobs;
    public Map<List<String>, Tag> byList;
    public Set<Color> colors;
    public List<Integer> ints;
    public List<Op> ops;
    public Set<String> sorted;
}

// Records, enums and a comparator.

record Rec(String name, int age, Object extra) {}

record ListRec(List<String> names) {}

enum Color {
    RED,
    GREEN,
    BLUE
}

enum Op {
    ADD {},
    NEG {}
}

class Desc implements Comparator<Comparable<Object>> {
    @Override
    public int compare(Comparable<Object> left, Comparable<Object> right) {
        return right.compareTo(left);
    }
}
