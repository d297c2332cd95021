package truecopy.contract;

import com.esotericsoftware.kryo.Serializer;

import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.typeutils.GenericTypeInfo;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** The serializer that a case names, and how to get a new one. */
public final class Subject {
    /** The type of its values, or a type that extends {@code TypeSerializer} of them. */
    public final java.lang.reflect.Type type;

    public final boolean isTypeOfValues;
    private final Callable<?> maker;

    /** The subject and the job, as JSON. */
    String spelling;

    private Subject(java.lang.reflect.Type type, boolean isTypeOfValues, Callable<?> maker) {
        this.type = type;
        this.isTypeOfValues = isTypeOfValues;
        this.maker = maker;
    }

    @SuppressWarnings("unchecked") // It is given only values of its own type.
    public TypeSerializer<Object> fresh() {
        try {
            return (TypeSerializer<Object>) maker.call();
        } catch (Exception failure) {
            throw new LinkageError("the serializer could not be made again", failure);
        }
    }

    public static Subject of(JsonNode subject, JsonNode job) throws ReflectiveOperationException {
        Subject made = make(subject, job);
        made.spelling = "[" + subject + "," + job + "]";
        return made;
    }

    /** {@code kind} says what {@code name} is. */
    @SuppressWarnings({
        "unchecked",
        "rawtypes"
    }) // The two versions of Kryo differ in their generics.
    private static Subject make(JsonNode subject, JsonNode job)
            throws ReflectiveOperationException {
        String name = subject.required("name").asText();
        SerializerConfigImpl config = config(job);
        switch (subject.required("kind").asText()) {
            case "own" -> {
                Field field = Own.class.getDeclaredField(name.replace("-s", "S"));
                return new Subject(field.getGenericType(), true, Own.serializer(name, config)::get);
            }
            case "class" -> {
                TypeInformation<?> chosen = TypeInformation.of(Loader.named(name));
                return new Subject(Loader.named(name), true, () -> chosen.createSerializer(config));
            }
            case "kryo" -> {
                Class<?> written = Loader.named(subject.required("of").asText());
                if (written == Object.class) {
                    throw new InstantiationException(
                            "it does not say which class it writes. Name that with --class and --register-serializer");
                }
                config.registerTypeWithKryoSerializer(
                        written, (Class) Loader.named(name).asSubclass(Serializer.class));
                return new Subject(
                        written,
                        true,
                        () -> new GenericTypeInfo<>(written).createSerializer(config));
            }
            case "factory" -> {
                Method factory = method(name);
                return new Subject(
                        factory.getGenericReturnType(),
                        false,
                        () -> {
                            Object made = Values.create(factory);
                            return made instanceof TypeInformation<?> type
                                    ? type.createSerializer(config)
                                    : made;
                        });
            }
            default -> {
                return new Subject(Loader.named(name), false, maker(Loader.named(name), config));
            }
        }
    }

    /**
     * A static method, named as {@code Class#method}, {@code Class::method} or {@code
     * Class.method}.
     */
    public static Method method(String name) throws ReflectiveOperationException {
        String dotted = name.replace("::", ".").replace('#', '.').replace("()", "");
        int dot = Math.max(0, dotted.lastIndexOf('.'));
        List<Method> methods =
                Stream.of(Loader.named(dotted.substring(0, dot)).getDeclaredMethods())
                        .filter(
                                it ->
                                        Modifier.isStatic(it.getModifiers())
                                                && it.getName().equals(dotted.substring(dot + 1)))
                        .toList();
        if (methods.size() != 1) {
            throw new NoSuchMethodException(
                    name + " names " + methods.size() + " static methods, and must name one");
        }
        return methods.get(0);
    }

    /**
     * The constructor that takes only a serializer for each of the class's type parameters, or
     * null.
     */
    public static Constructor<?> composite(Class<?> type) {
        List<String> wanted =
                Stream.of(type.getTypeParameters())
                        .filter(it -> it.getBounds()[0] == Object.class)
                        .map(it -> TypeSerializer.class.getName() + "<" + it.getName() + ">")
                        .toList();
        return Stream.of(type.getDeclaredConstructors())
                .filter(it -> !wanted.isEmpty() && wanted.size() == type.getTypeParameters().length)
                .filter(
                        it ->
                                Stream.of(it.getGenericParameterTypes())
                                        .map(taken -> taken.getTypeName())
                                        .toList()
                                        .equals(wanted))
                .findFirst()
                .orElse(null);
    }

    private static Callable<?> maker(Class<?> type, SerializerConfigImpl config)
            throws ReflectiveOperationException {
        Stream<Method> factories =
                Stream.of(type.getDeclaredMethods())
                        .filter(
                                it ->
                                        Modifier.isStatic(it.getModifiers())
                                                && it.getReturnType() == type
                                                && !it.isSynthetic());
        List<Executable> makers =
                Stream.<Executable>concat(Stream.of(type.getDeclaredConstructors()), factories)
                        .filter(it -> it.getParameterCount() == 0)
                        .toList();
        if (!makers.isEmpty() && !Modifier.isAbstract(type.getModifiers())) {
            return () -> Values.create(makers.get(0));
        }
        for (Field field : type.getDeclaredFields()) {
            if (Modifier.isStatic(field.getModifiers())
                    && field.getType() == type
                    && field.trySetAccessible()) {
                return () -> field.get(null);
            }
        }
        Constructor<?> composite = composite(type);
        if (composite != null) {
            // Kryo has state, and a list is mutable, so it shows whether the parts are duplicated
            // and copied.
            TypeInformation<?> element = new GenericTypeInfo<>(ArrayList.class);
            return () ->
                    Values.create(
                            composite,
                            Stream.generate(() -> element.createSerializer(config))
                                    .limit(composite.getParameterCount())
                                    .toArray());
        }
        throw new NoSuchMethodException(
                "it has no constructor without parameters, and no static instance. "
                        + "Name a static method that returns one with --factory");
    }

    @SuppressWarnings({"unchecked", "rawtypes"}) // As above.
    private static SerializerConfigImpl config(JsonNode job) throws ClassNotFoundException {
        SerializerConfigImpl config = new SerializerConfigImpl();
        Map<String, String> options = new HashMap<>();
        job.path("options")
                .forEach(option -> options.put(option.get(0).asText(), option.get(1).asText()));
        config.configure(Configuration.fromMap(options), Subject.class.getClassLoader());
        for (JsonNode name : job.path("register")) {
            config.registerKryoType(Loader.named(name.asText()));
        }
        for (JsonNode pair : job.path("register_serializer")) {
            config.registerTypeWithKryoSerializer(
                    Loader.named(pair.get(0).asText()), kryoSerializer(pair));
        }
        for (JsonNode pair : job.path("default_serializer")) {
            config.addDefaultKryoSerializer(
                    Loader.named(pair.get(0).asText()), (Class) kryoSerializer(pair));
        }
        return config;
    }

    @SuppressWarnings("rawtypes") // As above.
    private static Class<? extends Serializer> kryoSerializer(JsonNode pair)
            throws ClassNotFoundException {
        Class<?> type = Loader.named(pair.get(1).asText());
        if (!Serializer.class.isAssignableFrom(type)) {
            throw new ClassNotFoundException(type.getName() + " is not a serializer of Kryo's");
        }
        return type.asSubclass(Serializer.class);
    }
}
