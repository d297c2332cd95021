package bridge;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.serializers.CollectionSerializer;
import com.esotericsoftware.kryo.serializers.DefaultSerializers;
import com.esotericsoftware.kryo.serializers.FieldSerializer;
import com.esotericsoftware.kryo.serializers.MapSerializer;
import com.esotericsoftware.kryo.serializers.RecordSerializer;
import com.esotericsoftware.kryo.util.Generics.GenericType;
import com.esotericsoftware.kryo.util.Generics.GenericsHierarchy;
import java.lang.annotation.Annotation;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** Describes classes, and those that their fields lead to. Kryo itself says how it would write each. */
final class Descriptor {
    private final Kryo kryo = Codec.newKryo().getKryo();
    private final Set<Class<?>> seen = new HashSet<>();
    private final Queue<Class<?>> waiting = new ArrayDeque<>();

    private Descriptor() {}

    static ObjectNode of(JsonNode names) throws ReflectiveOperationException {
        Descriptor descriptor = new Descriptor();
        for (JsonNode name : names) {
            descriptor.follow(load(name.asText()));
        }
        ObjectNode classes = Bridge.object();
        for (Class<?> type = descriptor.waiting.poll(); type != null; type = descriptor.waiting.poll()) {
            ObjectNode entry = descriptor.describe(type);
            if (!isFromJdk(type) || List.of("enum", "pojo").contains(entry.get("kind").asText())) {
                classes.set(type.getName(), entry.put("final", descriptor.kryo.isFinal(type)));
            }
        }
        return classes;
    }

    /** Takes a nested class as source code spells it, too. */
    private static Class<?> load(String name) throws ClassNotFoundException {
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

    private ObjectNode describe(Class<?> type) throws ReflectiveOperationException {
        if (type.isSealed() && !isFromJdk(type)) {
            List.of(type.getPermittedSubclasses()).forEach(this::follow);
        }
        if (Modifier.isAbstract(type.getModifiers()) && !type.isEnum()) {
            return kind("abstract");
        }
        Class<?> serializer = serializerOf(type);
        if (serializer == DefaultSerializers.EnumSerializer.class) return enumeration(type);
        if (serializer == FieldSerializer.class) return object(type, "pojo");
        if (serializer == RecordSerializer.class) return object(type, "record");
        if (serializer == DefaultSerializers.TreeSetSerializer.class) return container(type).put("sorted", true);
        if (serializer == DefaultSerializers.TreeMapSerializer.class) return container(type).put("sorted", true);
        if (serializer == CollectionSerializer.class || serializer == MapSerializer.class) return container(type);
        return kind("custom");
    }

    /** The class of Kryo's serializer for the type; null if it has none, as for most that the JDK keeps closed. */
    private Class<?> serializerOf(Class<?> type) {
        try {
            Serializer<?> serializer = kryo.getSerializer(type);
            return serializer.getClass();
        } catch (RuntimeException failure) {
            if (isFromJdk(type)) {
                return null;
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
            type(new GenericType(level, level, level.getGenericSuperclass()), type);
        }
        return kind(Map.class.isAssignableFrom(type) ? "map" : Set.class.isAssignableFrom(type) ? "set" : "collection");
    }

    private static ObjectNode enumeration(Class<?> type) {
        ObjectNode entry = kind("enum");
        ArrayNode constants = entry.putArray("constants");
        for (Object constant : type.getEnumConstants()) {
            constants.addObject().put("name", ((Enum<?>) constant).name()).put("class", constant.getClass().getName());
        }
        return entry;
    }

    private ObjectNode object(Class<?> type, String kind) throws ReflectiveOperationException {
        ObjectNode entry = kind(kind);
        Arrays.stream(type.getTypeParameters()).map(TypeVariable::getName).forEach(entry.putArray("params")::add);
        int inherited = parametersInHierarchy(type) - type.getTypeParameters().length;
        if (inherited > 0) {
            entry.put("inherited_params", inherited);
        }
        ArrayNode fields = entry.putArray("fields");
        for (Field field : Notation.fieldsOf(type)) {
            GenericType declared = new GenericType(field.getDeclaringClass(), type, field.getGenericType());
            // A descriptor can say neither what Kryo's annotations do, nor that a field is an array of a variable.
            boolean isVariableArray = field.getType().isArray() && declared.getType() instanceof TypeVariable;
            if (isVariableArray || Arrays.stream(field.getAnnotations()).anyMatch(Descriptor::isKryos)) {
                return kind("custom");
            }
            fields.addObject()
                    .put("name", field.getName())
                    .put("declared_in", field.getDeclaringClass().getName())
                    .set("type", type(declared, type));
        }
        return entry;
    }

    private static boolean isKryos(Annotation annotation) {
        return annotation.annotationType().getName().startsWith(Kryo.class.getPackageName());
    }

    /** Kryo heeds type arguments only if there are no more than this. */
    private static int parametersInHierarchy(Class<?> type) throws ReflectiveOperationException {
        Field total = GenericsHierarchy.class.getDeclaredField("total");
        total.setAccessible(true);
        return total.getInt(new GenericsHierarchy(type));
    }

    /** The owner's own type variable that stands for this one, which may be a superclass's; or else null. */
    private static Type passedFor(Type variable, Class<?> owner) {
        if (owner == null || !(variable instanceof TypeVariable<?> wanted)) {
            return null;
        }
        if (wanted.getGenericDeclaration() == owner) {
            return wanted;
        }
        Type inherited = passedFor(wanted, owner.getSuperclass());
        if (inherited == null || !(owner.getGenericSuperclass() instanceof ParameterizedType parent)) {
            return null;
        }
        int position = List.of(owner.getSuperclass().getTypeParameters()).indexOf(inherited);
        Type argument = parent.getActualTypeArguments()[position];
        return argument instanceof TypeVariable<?> own && own.getGenericDeclaration() == owner ? own : null;
    }

    private ObjectNode type(GenericType declared, Class<?> owner) {
        if (passedFor(declared.getType(), owner) instanceof TypeVariable<?> variable) {
            return Bridge.object().put("var", variable.getName());
        }
        Class<?> type = declared.getType() instanceof Class<?> known ? known : Object.class;
        follow(type);
        ObjectNode node = Bridge.object().put("class", type.getName()).put("final", kryo.isFinal(type));
        if (declared.getTypeParameters() != null) {
            ArrayNode arguments = node.putArray("args");
            for (GenericType argument : declared.getTypeParameters()) {
                arguments.add(type(argument, owner));
            }
        }
        return node;
    }
}
