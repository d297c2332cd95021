package truecopy.contract;

import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Makes the object that a case describes. An exception says that the class does not take such a
 * value.
 */
public final class Values {
    /** The type of an object that stands for one call of a method. */
    public static final String CALL =
            Call.class.getName().substring(Values.class.getPackageName().length());

    private record Call(Method method, Object[] arguments) {}

    /** What the holes of the chains that are being made stand for. */
    private static final List<Object> HOLES = new ArrayList<>();

    // A large value asks for each of these many thousands of times.
    private static final Map<String, Class<?>> CLASSES = new HashMap<>();
    private static final Map<String, Executable> MAKERS = new HashMap<>();
    private static final Map<Class<?>, Map<String, Field>> FIELDS = new HashMap<>();

    private Values() {}

    public static Object build(JsonNode value) throws ReflectiveOperationException {
        return build(value, 0);
    }

    /** How a case names a constructor or a static method. */
    public static String signature(Executable maker) {
        String parameters =
                Stream.of(maker.getParameterTypes())
                        .map(Loader::nameOf)
                        .collect(Collectors.joining(","));
        String name = maker instanceof Method ? maker.getName() : "new";
        return Loader.nameOf(maker.getDeclaringClass()) + "#" + name + "(" + parameters + ")";
    }

    /**
     * {@code salt} goes into its numbers and texts, so that the items of a large set are not all
     * one.
     */
    private static Object build(JsonNode value, int salt) throws ReflectiveOperationException {
        String kind = value.required("kind").asText();
        if (kind.equals("null") || kind.equals("hole")) {
            return kind.equals("null") ? null : HOLES.get(HOLES.size() - 1);
        } else if (kind.equals("chain")) {
            return chain(value.required("items"), value.required("times").asInt());
        }
        String name = value.required("type").asText();
        if (!CLASSES.containsKey(name)) {
            CLASSES.put(name, Loader.named(name));
        }
        Class<?> type = CLASSES.get(name);
        int times = value.path("times").asInt(1);
        return switch (kind) {
            case "leaf" ->
                    salted(
                            Leaves.of(type)
                                    .parse()
                                    .apply(value.required("text").asText().repeat(times)),
                            salt);
            case "list" -> list(type, items(value, times, salt));
            case "map" -> map(type, items(value, times, salt));
            default -> object(type, value, salt);
        };
    }

    private static Object chain(JsonNode linkAndEnd, int times)
            throws ReflectiveOperationException {
        HOLES.add(build(linkAndEnd.get(1)));
        try {
            for (int round = 0; round < times; round++) {
                HOLES.set(HOLES.size() - 1, build(linkAndEnd.get(0), round));
            }
            return HOLES.get(HOLES.size() - 1);
        } finally {
            HOLES.remove(HOLES.size() - 1);
        }
    }

    private static Object salted(Object leaf, int salt) {
        if (salt == 0) {
            return leaf;
        } else if (leaf instanceof Integer number) {
            return number + salt;
        } else if (leaf instanceof Long number) {
            return number + salt;
        }
        return leaf instanceof String text ? text + salt : leaf;
    }

    private static List<Object> items(JsonNode value, int times, int salt)
            throws ReflectiveOperationException {
        List<Object> items = new ArrayList<>();
        for (int round = 0; round < times; round++) {
            for (JsonNode item : value.required("items")) {
                items.add(build(item, salt + round));
            }
        }
        return items;
    }

    @SuppressWarnings({"unchecked", "rawtypes"}) // The class is known only at run time.
    private static Object list(Class<?> type, List<Object> items)
            throws ReflectiveOperationException {
        if (type.isArray()) {
            Object array = Array.newInstance(type.getComponentType(), items.size());
            for (int at = 0; at < items.size(); at++) {
                Array.set(array, at, items.get(at));
            }
            return array;
        } else if (type == Optional.class) {
            return items.stream().findFirst();
        } else if (type == EnumSet.class) {
            return EnumSet.copyOf((Collection) items);
        }
        Collection<Object> collection = (Collection<Object>) create(type.getDeclaredConstructor());
        collection.addAll(items);
        return collection;
    }

    @SuppressWarnings({"unchecked", "rawtypes"}) // As for a list.
    private static Object map(Class<?> type, List<Object> items)
            throws ReflectiveOperationException {
        Map<Object, Object> map =
                type == EnumMap.class
                        ? new EnumMap(((Enum<?>) items.get(0)).getDeclaringClass())
                        : (Map<Object, Object>) create(type.getDeclaredConstructor());
        for (int at = 0; at + 1 < items.size(); at += 2) {
            map.put(items.get(at), items.get(at + 1));
        }
        return map;
    }

    private static Object object(Class<?> type, JsonNode value, int salt)
            throws ReflectiveOperationException {
        List<Object> arguments = new ArrayList<>();
        for (JsonNode argument : value.path("arguments")) {
            arguments.add(build(argument.required("value"), salt));
        }
        String signature = value.required("maker").asText();
        if (signature.isEmpty() && type == Row.class) {
            return Row.ofKind(
                    (RowKind) arguments.get(0), arguments.subList(1, arguments.size()).toArray());
        }
        if (!MAKERS.containsKey(signature)) {
            MAKERS.put(signature, maker(signature));
        }
        if (type == Call.class) {
            return new Call((Method) MAKERS.get(signature), arguments.toArray());
        }
        Object object = create(MAKERS.get(signature), arguments.toArray());
        for (JsonNode field : value.path("fields")) {
            assign(object, field.required("name").asText(), build(field.required("value"), salt));
        }
        return object;
    }

    private static Executable maker(String signature) throws ReflectiveOperationException {
        Class<?> owner = Loader.named(signature.substring(0, Math.max(0, signature.indexOf('#'))));
        Executable[] all =
                signature.contains("#new(")
                        ? owner.getDeclaredConstructors()
                        : owner.getDeclaredMethods();
        return Stream.of(all)
                .filter(it -> signature(it).equals(signature))
                .findFirst()
                .orElseThrow(() -> new NoSuchMethodException(signature));
    }

    static Object create(Executable maker, Object... arguments)
            throws ReflectiveOperationException {
        maker.trySetAccessible();
        return maker instanceof Constructor<?> constructor
                ? constructor.newInstance(arguments)
                : ((Method) maker).invoke(null, arguments);
    }

    /** A field that a subclass hides has "super." before its name. */
    public static String nameOf(Field field, Class<?> type) {
        List<Field> all = Usage.fieldsOf(type);
        long hiders =
                all.stream()
                        .skip(all.indexOf(field) + 1L)
                        .filter(it -> it.getName().equals(field.getName()))
                        .count();
        return "super.".repeat((int) hiders) + field.getName();
    }

    private static Map<String, Field> fieldsByName(Class<?> type) {
        return Usage.fieldsOf(type).stream()
                .collect(Collectors.toMap(field -> nameOf(field, type), field -> field));
    }

    @SuppressWarnings("unchecked") // As for a list.
    private static void assign(Object object, String name, Object value)
            throws ReflectiveOperationException {
        if (name.endsWith("()")) {
            for (Call call : (List<Call>) value) {
                call.method().setAccessible(true);
                call.method().invoke(object, call.arguments());
            }
            return;
        }
        Field field = FIELDS.computeIfAbsent(object.getClass(), Values::fieldsByName).get(name);
        if (field == null) {
            throw new NoSuchFieldException(object.getClass().getName() + " has no field " + name);
        }
        Method setter = Usage.setterOf(field);
        Object held = field.get(object);
        // Its length or its order is the class's own choice.
        boolean staysInPlace =
                Modifier.isFinal(field.getModifiers())
                        || value != null
                                && held != null
                                && (Picture.hasComparator(held)
                                        || setter == null
                                                && Modifier.isPrivate(field.getModifiers())
                                                && held.getClass().isArray());
        if (setter != null && !staysInPlace) {
            setter.invoke(object, value);
        } else if (!staysInPlace) {
            field.set(object, value);
        } else if (held instanceof Collection<?> collection) {
            collection.clear();
            ((Collection<Object>) collection).addAll((Collection<?>) value);
        } else if (held instanceof Map<?, ?> map) {
            map.clear();
            ((Map<Object, Object>) map).putAll((Map<?, ?>) value);
        } else if (held != null) {
            System.arraycopy(
                    value, 0, held, 0, Math.min(Array.getLength(value), Array.getLength(held)));
        }
    }
}
