package bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.NullNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Date;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentSkipListSet;

/** From an object to the protocol's notation, which keeps its classes, bits and sharing. */
final class Notation {
    /** Objects whose own state never changes, which a copy is free to share with its source. */
    private static final List<String> IMMUTABLE =
            List.of(
                    "java.lang.String",
                    "java.math.",
                    "java.time.",
                    "java.util.UUID",
                    "java.util.ImmutableCollections",
                    "java.util.Collections$Empty",
                    "java.util.Collections$Singleton");

    private static final int UNWRITTEN = Modifier.STATIC | Modifier.TRANSIENT;

    private final Map<Object, Integer> ids = new IdentityHashMap<>();
    private int nextId;

    private Notation() {}

    static JsonNode of(Object value) throws IllegalAccessException {
        return new Notation().spell(value);
    }

    /**
     * A list of the two, in which the copy refers back to any mutable object of the source that it
     * holds.
     */
    static JsonNode ofCopy(Object source, Object copy) throws IllegalAccessException {
        Notation notation = new Notation();
        ObjectNode pair =
                tagged("coll").put("id", notation.nextId++).put("class", ArrayList.class.getName());
        ArrayNode items = pair.putArray("items").add(notation.spell(source));
        notation.ids.keySet().removeIf(Notation::isImmutable);
        items.add(notation.spell(copy));
        return pair;
    }

    /** In the order that Kryo writes them: by name, and a subclass's before one that it hides. */
    static List<Field> fieldsOf(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        for (Class<?> level = type; level != null; level = level.getSuperclass()) {
            fields.addAll(List.of(level.getDeclaredFields()));
        }
        fields.removeIf(field -> field.isSynthetic() || (field.getModifiers() & UNWRITTEN) != 0);
        fields.forEach(field -> field.setAccessible(true));
        fields.sort(Comparator.comparing(Field::getName));
        return fields;
    }

    private static boolean isImmutable(Object value) {
        boolean hasContents =
                value.getClass().isArray()
                        || value instanceof Collection
                        || value instanceof Map
                        || value instanceof Date;
        return value instanceof Record
                || IMMUTABLE.stream().anyMatch(value.getClass().getName()::startsWith)
                || !hasContents && fieldsOf(value.getClass()).isEmpty();
    }

    private static ObjectNode tagged(String kind) {
        return Bridge.object().put("t", kind);
    }

    private JsonNode spell(Object value) throws IllegalAccessException {
        JsonNode untracked = untracked(value);
        if (untracked != null) {
            return untracked;
        }
        Integer earlier = ids.putIfAbsent(value, nextId);
        if (earlier != null) {
            return tagged("ref").put("id", earlier);
        }
        int id = nextId++;
        ObjectNode leaf = leaf(value);
        return (leaf != null ? leaf : container(value).put("class", value.getClass().getName()))
                .put("id", id);
    }

    /** Null if the value has identity. */
    private static JsonNode untracked(Object value) {
        if (value == null) return NullNode.getInstance();
        if (value instanceof Boolean v) return tagged("bool").put("v", v);
        if (value instanceof Byte v) return tagged("i8").put("v", v.intValue());
        if (value instanceof Short v) return tagged("i16").put("v", v);
        if (value instanceof Integer v) return tagged("i32").put("v", v);
        if (value instanceof Long v) return tagged("i64").put("v", v.toString());
        if (value instanceof Character v) return tagged("char").put("v", (int) v);
        if (value instanceof Float v) {
            return tagged("f32").put("bits", Bridge.HEX.toHexDigits(Float.floatToRawIntBits(v)));
        }
        if (value instanceof Double v) {
            return tagged("f64").put("bits", Bridge.HEX.toHexDigits(Double.doubleToRawLongBits(v)));
        }
        if (value instanceof Enum<?> v) {
            return tagged("enum")
                    .put("class", v.getDeclaringClass().getName())
                    .put("name", v.name())
                    .put("ordinal", v.ordinal());
        }
        return null;
    }

    /** Null if the value holds other objects. */
    private static ObjectNode leaf(Object value) {
        if (value instanceof String v) return text(v);
        if (value instanceof byte[] v) return tagged("bytes").put("hex", Bridge.HEX.formatHex(v));
        if (value instanceof BigInteger v) return tagged("bigint").put("v", v.toString());
        if (value instanceof BigDecimal v) {
            return tagged("bigdec")
                    .put("unscaled", v.unscaledValue().toString())
                    .put("scale", v.scale());
        }
        if (value instanceof UUID v) return tagged("uuid").put("v", v.toString());
        if (value instanceof Timestamp v) {
            return tagged("timestamp")
                    .put("millis", Long.toString(v.getTime()))
                    .put("nanos", v.getNanos());
        }
        if (value instanceof Date v) {
            return tagged("date")
                    .put("class", v.getClass().getName())
                    .put("millis", Long.toString(v.getTime()));
        }
        if (value instanceof Instant v) return span("instant", v.getEpochSecond(), v.getNano());
        if (value instanceof Duration v) return span("duration", v.getSeconds(), v.getNano());
        if (value instanceof LocalDate v) {
            return tagged("localdate")
                    .put("year", v.getYear())
                    .put("month", v.getMonthValue())
                    .put("day", v.getDayOfMonth());
        }
        return null;
    }

    private static ObjectNode span(String kind, long seconds, int nanos) {
        return tagged(kind).put("seconds", Long.toString(seconds)).put("nanos", nanos);
    }

    private static ObjectNode text(String text) {
        ObjectNode node = tagged("str");
        if (UTF_8.newEncoder().canEncode(text)) {
            return node.put("v", text);
        }
        text.chars().forEach(node.putArray("utf16")::add);
        return node;
    }

    private ObjectNode container(Object value) throws IllegalAccessException {
        ObjectNode node = Bridge.object();
        // Kryo drops the comparator of a skip list set, and the notation has no place for what no
        // record holds.
        if (value instanceof SortedSet<?> set && !(set instanceof ConcurrentSkipListSet)) {
            node.set("comparator", spell(set.comparator()));
        } else if (value instanceof SortedMap<?, ?> map) {
            node.set("comparator", spell(map.comparator()));
        }
        if (value.getClass().isArray()) {
            ArrayNode items = node.put("t", "array").putArray("items");
            for (int index = 0; index < Array.getLength(value); index++) {
                items.add(spell(Array.get(value, index)));
            }
        } else if (value instanceof Collection<?> collection) {
            ArrayNode items = node.put("t", "coll").putArray("items");
            for (Object item : collection) {
                items.add(spell(item));
            }
        } else if (value instanceof Map<?, ?> map) {
            ArrayNode entries = node.put("t", "map").putArray("entries");
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                entries.addArray().add(spell(entry.getKey())).add(spell(entry.getValue()));
            }
        } else {
            ArrayNode fields = node.put("t", "obj").putArray("fields");
            for (Field field : fieldsOf(value.getClass())) {
                fields.addArray().add(field.getName()).add(spell(field.get(value)));
            }
        }
        return node;
    }
}
