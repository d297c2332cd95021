package bridge;

import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;

/**
 * From the protocol's notation to an object, with no help from Kryo.
 *
 * <p>An immutable object is made after its contents. If they lead back to it, the nearest mutable
 * object on the way is left empty and filled afterwards, as a program would do it.
 */
final class Builder {
    /** A reference to an immutable object whose contents are still being made. */
    private static final class Unfinished extends RuntimeException {
        private static final long serialVersionUID = 1;

        Unfinished() {
            super("a cycle must pass through a mutable object", null, false, false);
        }
    }

    private interface Filling {
        void run() throws ReflectiveOperationException;
    }

    private final Map<Integer, JsonNode> definitions = new HashMap<>();
    private final Map<Integer, Object> made = new HashMap<>();
    private final Set<Integer> unfinished = new HashSet<>();
    private final Queue<Filling> postponed = new ArrayDeque<>();

    private Builder() {}

    static Object build(JsonNode notation) throws ReflectiveOperationException {
        Builder builder = new Builder();
        builder.index(notation);
        Object value = builder.value(notation);
        while (!builder.postponed.isEmpty()) {
            builder.postponed.remove().run();
        }
        return value;
    }

    private void index(JsonNode node) {
        if (node.has("id") && !node.path("t").asText().equals("ref")) {
            definitions.put(node.get("id").asInt(), node);
        }
        node.forEach(this::index);
    }

    private Object value(JsonNode node) throws ReflectiveOperationException {
        if (!node.has("id")) {
            return node.isNull() ? null : leaf(node);
        }
        int id = node.get("id").asInt();
        if (made.containsKey(id)) {
            return made.get(id);
        }
        if (!definitions.containsKey(id)) {
            throw new IllegalArgumentException("no value has the id " + id);
        }
        if (!unfinished.add(id)) {
            throw new Unfinished();
        }
        try {
            Object value = tracked(id, definitions.get(id));
            made.put(id, value);
            return value;
        } finally {
            unfinished.remove(id);
        }
    }

    private Object tracked(int id, JsonNode node) throws ReflectiveOperationException {
        String kind = node.required("t").asText();
        if (!List.of("array", "coll", "map", "obj").contains(kind)) {
            return leaf(node);
        }
        Class<?> type = classOf(node);
        if (type.isRecord()) {
            return record(type, contents(node));
        }
        if (Containers.isMadeWhole(type)) {
            return Containers.whole(type, contents(node));
        }
        Object shell =
                switch (kind) {
                    case "array" ->
                            Array.newInstance(
                                    type.getComponentType(), node.required("items").size());
                    case "obj" -> Containers.plainObject(type);
                    default ->
                            Containers.empty(
                                    type,
                                    elementOf(node.path("items")),
                                    node.path("items").size(),
                                    node.has("comparator") ? value(node.get("comparator")) : null);
                };
        made.put(id, shell);
        Filling filling = () -> fill(kind, shell, contents(node));
        try {
            filling.run();
        } catch (Unfinished early) {
            postponed.add(filling);
        }
        return shell;
    }

    /** The class of all the items that are not null, if there is just one; and otherwise Object. */
    private Class<?> elementOf(JsonNode items) throws ReflectiveOperationException {
        Set<Class<?>> classes = new HashSet<>();
        for (JsonNode item : items) {
            JsonNode whole =
                    item.has("id") ? definitions.getOrDefault(item.get("id").asInt(), item) : item;
            if (!item.isNull()) {
                classes.add(whole.has("class") ? classOf(whole) : leaf(whole).getClass());
            }
        }
        return classes.size() == 1 ? classes.iterator().next() : Object.class;
    }

    /** Items, field values, or keys and values in turn. */
    private List<Object> contents(JsonNode node) throws ReflectiveOperationException {
        List<Object> contents = new ArrayList<>();
        for (JsonNode item : node.path("items")) {
            contents.add(value(item));
        }
        for (JsonNode field : node.path("fields")) {
            contents.add(value(field.required(1)));
        }
        for (JsonNode entry : node.path("entries")) {
            contents.add(value(entry.required(0)));
            contents.add(value(entry.required(1)));
        }
        return contents;
    }

    private static void fill(String kind, Object shell, List<Object> contents)
            throws IllegalAccessException {
        if (kind.equals("array")) {
            for (int index = 0; index < contents.size(); index++) {
                Array.set(shell, index, contents.get(index));
            }
        } else if (kind.equals("obj")) {
            List<Field> fields = fieldsFor(shell.getClass(), contents);
            for (int index = 0; index < contents.size(); index++) {
                fields.get(index).set(shell, contents.get(index));
            }
        } else {
            Containers.fill(shell, contents);
        }
    }

    private static List<Field> fieldsFor(Class<?> type, List<Object> contents) {
        List<Field> fields = Notation.fieldsOf(type);
        if (fields.size() != contents.size()) {
            throw new IllegalArgumentException(
                    type.getName() + " has " + fields.size() + " fields");
        }
        return fields;
    }

    private static Object record(Class<?> type, List<Object> contents)
            throws ReflectiveOperationException {
        List<String> names = fieldsFor(type, contents).stream().map(Field::getName).toList();
        RecordComponent[] components = type.getRecordComponents();
        Class<?>[] types =
                Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new);
        Object[] values =
                Arrays.stream(components)
                        .map(each -> contents.get(names.indexOf(each.getName())))
                        .toArray();
        Constructor<?> canonical = type.getDeclaredConstructor(types);
        canonical.setAccessible(true);
        return canonical.newInstance(values);
    }

    /** Each call gives a new object, since equal ones must stay apart. */
    private static Object leaf(JsonNode node) throws ReflectiveOperationException {
        String kind = node.required("t").asText();
        JsonNode v = node.path("v");
        return switch (kind) {
            case "bool" -> v.asBoolean();
            case "i8" -> (byte) v.asInt();
            case "i16" -> (short) v.asInt();
            case "i32" -> v.asInt();
            case "i64" -> number(node, "v");
            case "char" -> (char) v.asInt();
            case "f32" ->
                    Float.intBitsToFloat(
                            Integer.parseUnsignedInt(node.required("bits").asText(), 16));
            case "f64" ->
                    Double.longBitsToDouble(
                            Long.parseUnsignedLong(node.required("bits").asText(), 16));
            case "enum" -> classOf(node).getEnumConstants()[integer(node, "ordinal")];
            case "str" -> text(node);
            // The parser gives the same array for every empty input.
            case "bytes" -> Bridge.HEX.parseHex(node.required("hex").asText()).clone();
            case "bigint" -> new BigInteger(v.asText());
            case "bigdec" ->
                    new BigDecimal(
                            new BigInteger(node.required("unscaled").asText()),
                            integer(node, "scale"));
            case "uuid" -> UUID.fromString(v.asText());
            case "date" ->
                    classOf(node)
                            .asSubclass(Date.class)
                            .getConstructor(long.class)
                            .newInstance(number(node, "millis"));
            case "timestamp" -> {
                Timestamp timestamp = new Timestamp(number(node, "millis"));
                timestamp.setNanos(integer(node, "nanos"));
                yield timestamp;
            }
            case "instant" -> Instant.ofEpochSecond(number(node, "seconds"), number(node, "nanos"));
            case "duration" -> Duration.ofSeconds(number(node, "seconds"), number(node, "nanos"));
            case "localdate" ->
                    LocalDate.of(
                            integer(node, "year"), integer(node, "month"), integer(node, "day"));
            default ->
                    throw new IllegalArgumentException(
                            "a value of kind " + kind + " is unknown, or needs an id");
        };
    }

    private static Class<?> classOf(JsonNode node) throws ClassNotFoundException {
        return Class.forName(node.required("class").asText());
    }

    private static int integer(JsonNode node, String key) {
        return node.required(key).asInt();
    }

    private static long number(JsonNode node, String key) {
        return Long.parseLong(node.required(key).asText());
    }

    private static String text(JsonNode node) {
        StringBuilder text = new StringBuilder(node.path("v").asText());
        node.path("utf16").forEach(unit -> text.append((char) unit.asInt()));
        return new String(text.toString().toCharArray());
    }
}
