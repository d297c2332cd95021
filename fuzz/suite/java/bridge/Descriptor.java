package bridge;

import com.esotericsoftware.kryo.Kryo;

import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

import java.lang.annotation.Annotation;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.TypeVariable;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;

/**
 * Describes classes, and those that their fields lead to. Kryo itself says how it would write each.
 */
final class Descriptor {
    /** Flink 1.x writes these field by field and Flink 2.x does not. truecopy knows both ways. */
    private static final List<String> BUILT_IN =
            List.of("java.time.", "java.util.Optional", "java.net.URL", "sun.nio.cs.");

    private final Kryo kryo;
    private final Set<Class<?>> seen = new HashSet<>();
    private final Queue<Class<?>> waiting = new ArrayDeque<>();

    private Descriptor(Kryo kryo) {
        this.kryo = kryo;
    }

    static ObjectNode of(JsonNode names, JsonNode job) throws ReflectiveOperationException {
        Registrations registrations = new Registrations(job);
        Descriptor descriptor = new Descriptor(registrations.kryo);
        Set<Class<?>> named = new LinkedHashSet<>(registrations.named);
        for (JsonNode name : names) {
            named.add(load(name.asText()));
        }
        named.forEach(descriptor::follow);
        ObjectNode classes =
                Bridge.object().put("flink_version", EnvironmentInformation.getVersion());
        for (Class<?> type = descriptor.waiting.poll();
                type != null;
                type = descriptor.waiting.poll()) {
            ObjectNode entry = descriptor.describe(type);
            boolean isNeeded =
                    List.of("enum", "pojo").contains(entry.get("kind").asText())
                            || entry.has("serializer");
            if (!isFromJdk(type) || isNeeded || named.contains(type)) {
                classes.set(type.getName(), entry.put("final", descriptor.kryo.isFinal(type)));
            }
        }
        List<String> registered = registrations.named.isEmpty() ? List.of() : registrations.byId();
        for (int position = 0; position < registered.size(); position++) {
            String name = registered.get(position);
            ObjectNode entry =
                    classes.has(name) ? (ObjectNode) classes.get(name) : classes.putObject(name);
            entry.put("id", Registrations.idAt(position));
        }
        return classes;
    }

    /** Takes a nested class as source code spells it, too. */
    static Class<?> load(String name) throws ClassNotFoundException {
        for (StringBuilder binary = new StringBuilder(name); ; ) {
            try {
                return Class.forName(binary.toString(), false, Descriptor.class.getClassLoader());
            } catch (ClassNotFoundException missing) {
                int dot = binary.lastIndexOf(".");
                if (dot < 0) {
                    throw new ClassNotFoundException(name + " is not on the class path");
                }
                binary.setCharAt(dot, '$');
            }
        }
    }

    private static boolean isFromJdk(Class<?> type) {
        return type.getModule().isNamed();
    }

    private void follow(Class<?> type) {
        if (type.isArray()) {
            follow(type.getComponentType());
        } else if (type.getSuperclass() != null && type.getSuperclass().isEnum()) {
            follow(type.getSuperclass());
        } else if (!type.isPrimitive() && type != Object.class && seen.add(type)) {
            waiting.add(type);
        }
    }

    private ObjectNode describe(Class<?> type) {
        if (type.isSealed() && !isFromJdk(type)) {
            List.of(type.getPermittedSubclasses()).forEach(this::follow);
        }
        if (Modifier.isAbstract(type.getModifiers()) && !type.isEnum()) {
            return kind("abstract");
        }
        boolean isBuiltIn =
                !type.isEnum() && BUILT_IN.stream().anyMatch(type.getName()::startsWith);
        return switch (serializerOf(type)) {
            case "Own" -> kind("custom").put("serializer", true);
            case "EnumSerializer" -> enumeration(type);
            case "FieldSerializer" -> isBuiltIn ? kind("custom") : object(type, "pojo");
            case "RecordSerializer" -> object(type, "record");
            case "TreeSetSerializer", "TreeMapSerializer" -> container(type).put("sorted", true);
            case "CollectionSerializer", "MapSerializer" -> container(type);
            case "JavaSerializer" ->
                    kind(Throwable.class.isAssignableFrom(type) ? "throwable" : "custom");
            default -> kind("custom");
        };
    }

    /**
     * The name of Kryo's serializer for the type. It has none for most that the JDK keeps closed.
     */
    private String serializerOf(Class<?> type) {
        try {
            Class<?> serializer = kryo.getSerializer(type).getClass();
            boolean isKnown =
                    serializer == Registrations.Own.class
                            || List.of("com.esotericsoftware.", "org.apache.flink.").stream()
                                    .anyMatch(serializer.getName()::startsWith);
            String name = isKnown ? serializer.getSimpleName() : "";
            return type.isRecord() && name.equals("FieldSerializer") ? "RecordSerializer" : name;
        } catch (RuntimeException failure) {
            // Kryo 2.24 fails on a record, which a descriptor has for Kryo 5 all the same.
            if (type.isRecord() || isFromJdk(type)) {
                return type.isRecord() ? "RecordSerializer" : "";
            }
            throw new IllegalArgumentException(
                    "Kryo cannot write " + type.getName() + ": " + Bridge.rootCause(failure));
        }
    }

    private static ObjectNode kind(String kind) {
        return Bridge.object().put("kind", kind);
    }

    private ObjectNode container(Class<?> type) {
        // What a subclass holds is named where it extends the JDK's class.
        for (Class<?> level = type; level.getSuperclass() != null; level = level.getSuperclass()) {
            spell(FieldType.inKryo5(level.getGenericSuperclass(), level));
        }
        return kind(
                Map.class.isAssignableFrom(type)
                        ? "map"
                        : Set.class.isAssignableFrom(type) ? "set" : "collection");
    }

    private static ObjectNode enumeration(Class<?> type) {
        ObjectNode entry = kind("enum");
        ArrayNode constants = entry.putArray("constants");
        for (Object constant : type.getEnumConstants()) {
            constants
                    .addObject()
                    .put("name", ((Enum<?>) constant).name())
                    .put("class", constant.getClass().getName());
        }
        return entry;
    }

    private ObjectNode object(Class<?> type, String kind) {
        ObjectNode entry = kind(kind);
        Arrays.stream(type.getTypeParameters())
                .map(TypeVariable::getName)
                .forEach(entry.putArray("params")::add);
        int inherited = FieldType.parametersInHierarchy(type) - type.getTypeParameters().length;
        if (inherited > 0) {
            entry.put("inherited_params", inherited);
        }
        ArrayNode fields = entry.putArray("fields");
        for (Field field : Notation.fieldsOf(type)) {
            FieldType declared = FieldType.inKryo5(field.getGenericType(), type);
            FieldType old = FieldType.inKryo2(field, type);
            // A descriptor can say neither what Kryo's annotations do, nor that a field is an array
            // of a variable.
            boolean isVariableArray =
                    field.getType().isArray() && declared.head() instanceof TypeVariable;
            if (isVariableArray
                    || Arrays.stream(field.getAnnotations()).anyMatch(Descriptor::isKryos)) {
                return kind("custom");
            }
            ObjectNode described =
                    fields.addObject()
                            .put("name", field.getName())
                            .put("declared_in", field.getDeclaringClass().getName());
            described.set("type", spell(declared));
            if (!declared.isAlikeInKryo2(old)) {
                described.set("flink1_type", spell(old));
            }
        }
        return entry;
    }

    private static boolean isKryos(Annotation annotation) {
        return annotation.annotationType().getName().startsWith(Kryo.class.getPackageName());
    }

    private ObjectNode spell(FieldType declared) {
        if (!(declared.head() instanceof Class<?> type)) {
            return Bridge.object().put("var", declared.head().getTypeName());
        }
        follow(type);
        ObjectNode node =
                Bridge.object().put("class", type.getName()).put("final", kryo.isFinal(type));
        if (!declared.arguments().isEmpty()) {
            declared.arguments().stream().map(this::spell).forEach(node.putArray("args")::add);
        }
        return node;
    }
}
