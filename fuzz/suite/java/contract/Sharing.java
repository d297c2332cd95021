package truecopy.contract;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.Calendar;
import java.util.Collection;
import java.util.Date;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** The parts of an object that can be changed, and so must not be shared with its copy. */
final class Sharing {
    record Part(String at, Object object) {}

    private final Map<Object, Boolean> met = new IdentityHashMap<>();
    private final Map<Object, Boolean> forbidden;
    private Part found;

    private Sharing(Map<Object, Boolean> forbidden) {
        this.forbidden = forbidden;
    }

    /**
     * The first that {@code copy} shares with {@code source}, or null. What a {@code twin} of the
     * source has too is a constant of the class, and not the serializer's doing.
     */
    static Part between(Object source, Object copy, Object twin) {
        Map<Object, Boolean> parts = new Sharing(Map.of()).walk(source, null).met;
        new Sharing(Map.of()).walk(twin, null).met.keySet().forEach(parts::remove);
        return new Sharing(parts).walk(copy, null).found;
    }

    private Sharing walk(Object value, String at) {
        boolean isConstant = value == null || value instanceof String || value instanceof Enum;
        if (isConstant || found != null || met.put(value, true) != null) {
            return this;
        }
        List<?> contents = Picture.contents(value);
        if (!forbidden.isEmpty() && forbidden.containsKey(value) && isMutable(value)) {
            found = new Part(at, value);
        } else if (contents != null) {
            contents.forEach(item -> walk(item, at));
        } else {
            for (Field field : Usage.fieldsOf(value.getClass())) {
                if (!field.getType().isPrimitive() && Usage.isExposed(field)) {
                    walk(
                            Picture.read(field, value),
                            value.getClass().getSimpleName() + "." + field.getName());
                }
            }
        }
        return this;
    }

    private static boolean isMutable(Object value) {
        Class<?> type = value.getClass();
        if (type.isArray()) {
            return Array.getLength(value) > 0;
        } else if (value instanceof Collection || value instanceof Map) {
            return !type.getName().matches("(?i).*(immutable|unmodifiable|empty|singleton).*");
        } else if (value instanceof ByteBuffer buffer) {
            return !buffer.isReadOnly();
        }
        return value instanceof Date
                || value instanceof Calendar
                || value instanceof BitSet
                || value instanceof Appendable
                || type.getName().startsWith("java.util.concurrent.atomic.")
                || Usage.fieldsOf(type).stream().anyMatch(Usage::isWritable);
    }
}
