package truecopy.contract;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collection;
import java.util.Comparator;
import java.util.Date;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TimeZone;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What an object held at one moment, field by field. No {@code equals} of the job's is asked. The
 * JDK's collections go by their contents, and any list is as good as another.
 *
 * @param names those of the fields, and empty for a collection
 */
public record Picture(String type, String text, List<String> names, List<Picture> parts) {
    private static final int SHOWN = 300;
    private static final Picture NULL = leaf("", "null");

    /**
     * @param at the innermost field above it, as {@code Class.field}
     */
    public record Difference(String at, Picture ours, Picture theirs) {}

    public static Picture of(Object value) {
        return of(value, Object.class, new ArrayList<>());
    }

    private static Picture leaf(String type, String text) {
        return new Picture(type, text, List.of(), List.of());
    }

    static Object read(Field field, Object object) {
        try {
            return field.get(object);
        } catch (IllegalAccessException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    /**
     * What an array of objects, a collection or an {@code Optional} holds, or a map's entries. Null
     * for any other.
     */
    static List<?> contents(Object value) {
        if (value instanceof Object[] array) {
            return Arrays.asList(array);
        } else if (value instanceof Collection<?> collection) {
            return new ArrayList<>(collection);
        } else if (value instanceof Map<?, ?> map) {
            return map.entrySet().stream()
                    .map(entry -> new Object[] {entry.getKey(), entry.getValue()})
                    .toList();
        }
        return value instanceof Optional<?> optional ? optional.stream().toList() : null;
    }

    private static Picture of(Object value, Class<?> declared, List<Object> open) {
        if (value == null) {
            return NULL;
        }
        Class<?> type =
                value instanceof Enum<?> constant ? constant.getDeclaringClass() : value.getClass();
        List<?> contents = contents(value);
        if (contents == null && (type.isArray() || type.isEnum() || Usage.isOfJdk(type))) {
            return leaf(
                    value instanceof ByteBuffer ? "ByteBuffer" : type.getTypeName(), text(value));
        }
        for (int up = 1; up <= open.size(); up++) {
            if (open.get(open.size() - up) == value) {
                return leaf("", "the object " + up + " above");
            }
        }
        open.add(value);
        Picture picture =
                contents == null
                        ? ofFields(value, open)
                        : ofContents(value, contents, declared, open);
        open.remove(open.size() - 1);
        return picture;
    }

    private static Picture ofFields(Object value, List<Object> open) {
        List<Field> fields = Usage.fieldsOf(value.getClass());
        List<Picture> parts =
                fields.stream()
                        .map(field -> of(read(field, value), field.getType(), open))
                        .toList();
        return new Picture(
                value.getClass().getName(),
                null,
                fields.stream().map(Field::getName).toList(),
                parts);
    }

    private static Picture ofContents(
            Object value, List<?> contents, Class<?> declared, List<Object> open) {
        List<Picture> parts = new ArrayList<>();
        for (Object item : contents) {
            Picture part = of(item, Object.class, open);
            parts.add(
                    value instanceof Map
                            ? new Picture("entry", null, List.of(), part.parts)
                            : part);
        }
        boolean keepsOrder = declared == LinkedHashMap.class || declared == LinkedHashSet.class;
        if ((value instanceof Set || value instanceof Map || value instanceof PriorityQueue)
                && !keepsOrder) {
            List<String> keys =
                    parts.stream().map(part -> part.spelled(Integer.MAX_VALUE)).toList();
            parts =
                    IntStream.range(0, keys.size())
                            .boxed()
                            .sorted(Comparator.comparing(keys::get))
                            .map(parts::get)
                            .toList();
        }
        String family =
                value instanceof Set
                        ? "Set"
                        : value instanceof Map
                                ? "Map"
                                : value instanceof Collection
                                        ? "List"
                                        : value.getClass().getTypeName();
        return new Picture(
                hasComparator(value) ? "Sorted" + family : family, null, List.of(), parts);
    }

    static boolean hasComparator(Object value) {
        Comparator<?> order =
                value instanceof SortedMap<?, ?> map
                        ? map.comparator()
                        : value instanceof SortedSet<?> set
                                ? set.comparator()
                                : value instanceof PriorityQueue<?> queue
                                        ? queue.comparator()
                                        : null;
        return order != null && order != Comparator.naturalOrder();
    }

    private static String text(Object value) {
        if (value instanceof String || value instanceof Character) {
            return "\"" + value + "\"";
        } else if (value instanceof Enum<?> constant) {
            return constant.name();
        } else if (value instanceof Date date) {
            return (date instanceof Timestamp stamp
                            ? stamp.toInstant()
                            : new Date(date.getTime()).toInstant())
                    .toString();
        } else if (value instanceof Calendar calendar) {
            return calendar.toInstant() + " " + calendar.getTimeZone().getID();
        } else if (value instanceof TimeZone zone) {
            return zone.getID();
        } else if (value instanceof InetAddress address) {
            return address.getHostAddress();
        } else if (value instanceof ByteBuffer buffer) {
            byte[] left = new byte[buffer.remaining()];
            buffer.duplicate().get(left);
            return HexFormat.of().formatHex(left);
        } else if (value.getClass().isArray()) {
            return IntStream.range(0, Array.getLength(value))
                    .mapToObj(at -> String.valueOf(Array.get(value, at)))
                    .collect(Collectors.joining(", ", "{", "}"));
        }
        // A lock, say, shows only where it is in memory.
        String text = value.toString();
        return text.startsWith(value.getClass().getName() + "@") ? "" : text;
    }

    /** The first, or null. */
    public Difference differenceFrom(Picture other) {
        return equals(other) ? null : differenceFrom(other, null);
    }

    private Difference differenceFrom(Picture other, String at) {
        if (type.equals(other.type) && parts.size() == other.parts.size()) {
            for (int index = 0; index < parts.size(); index++) {
                if (!parts.get(index).equals(other.parts.get(index))) {
                    String place = names.isEmpty() ? at : shortType() + "." + names.get(index);
                    return parts.get(index).differenceFrom(other.parts.get(index), place);
                }
            }
        }
        return new Difference(at, this, other);
    }

    boolean hasNull() {
        return equals(NULL) || parts.stream().anyMatch(Picture::hasNull);
    }

    String shortType() {
        return type.substring(Math.max(type.lastIndexOf('.'), type.lastIndexOf('$')) + 1);
    }

    String spelled(int longest) {
        StringBuilder out = new StringBuilder();
        spell(out, longest);
        return out.toString();
    }

    private void spell(StringBuilder out, int longest) {
        if (text != null) {
            out.append(type.endsWith("[]") ? type : "").append(text);
            return;
        }
        boolean isEntry = type.equals("entry");
        out.append(isEntry ? "" : shortType() + (names.isEmpty() ? "[" : "{"));
        for (int at = 0; at < parts.size() && out.length() <= longest; at++) {
            out.append(at == 0 ? "" : isEntry ? "=" : ", ")
                    .append(names.isEmpty() ? "" : names.get(at) + "=");
            parts.get(at).spell(out, longest);
        }
        out.append(isEntry ? "" : names.isEmpty() ? "]" : "}");
    }

    @Override
    public String toString() {
        String whole = spelled(SHOWN);
        if (whole.length() <= SHOWN) {
            return whole;
        }
        String size =
                type.equals("java.lang.String")
                        ? " (" + (text.length() - 2) + " characters)"
                        : text != null && type.endsWith("[]")
                                ? " (" + text.split(", ").length + " items)"
                                : text == null && names.isEmpty()
                                        ? " (" + parts.size() + " items)"
                                        : "";
        return whole.substring(0, whole.offsetByCodePoints(0, size.isEmpty() ? SHOWN / 2 : 40))
                + "..."
                + size;
    }
}
