package truecopy.survey;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.api.java.typeutils.runtime.RowSerializer;
import org.apache.flink.api.java.typeutils.runtime.TupleSerializerBase;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

import truecopy.contract.Fault;
import truecopy.contract.Leaves;
import truecopy.contract.Loader;
import truecopy.contract.Subject;
import truecopy.contract.Usage;
import truecopy.contract.Values;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * What the values of a type are made of. Shapes name one another by their numbers, and truecopy
 * fills them in.
 */
final class Shapes {
    private static final int MOST = 2000;
    private static final int MOST_SUBCLASSES = 64;

    /**
     * The class for a collection that is declared by an interface is the first of these that fits.
     */
    private static final List<Class<?>> COLLECTIONS =
            List.of(
                    ArrayList.class,
                    HashSet.class,
                    TreeSet.class,
                    ArrayDeque.class,
                    EnumSet.class,
                    HashMap.class,
                    TreeMap.class,
                    ConcurrentHashMap.class,
                    EnumMap.class);

    /** What a field holds whose type says nothing. */
    private static final List<Class<?>> ANYTHING =
            List.of(
                    String.class,
                    Long.class,
                    Integer.class,
                    Double.class,
                    Float.class,
                    Boolean.class,
                    byte[].class,
                    short[].class,
                    char[].class,
                    int[].class,
                    long[].class,
                    float[].class,
                    double[].class,
                    ArrayList.class,
                    HashMap.class);

    private final Catalogue catalogue;
    private final List<Method> factories = new ArrayList<>();
    private final Map<List<?>, Integer> numbers = new LinkedHashMap<>();
    private final ArrayNode all = Main.JSON.createArrayNode();

    Shapes(Catalogue catalogue, JsonNode factories) throws ReflectiveOperationException {
        this.catalogue = catalogue;
        for (JsonNode name : factories) {
            this.factories.add(Subject.method(name.asText()));
        }
    }

    ArrayNode all() {
        return all;
    }

    int ofValues(Subject subject, TypeSerializer<?> serializer)
            throws ReflectiveOperationException {
        Resolved declared = Resolved.of(subject.type);
        if (!subject.isTypeOfValues) {
            if (subject.type instanceof Class<?> generic && Subject.composite(generic) != null) {
                Resolved element = Resolved.of(ArrayList.class, Resolved.of(String.class));
                declared =
                        new Resolved(
                                generic,
                                Collections.nCopies(generic.getTypeParameters().length, element));
            }
            boolean isSerializer = TypeSerializer.class.isAssignableFrom(declared.type());
            declared =
                    declared.argumentOf(isSerializer ? TypeSerializer.class : declared.type(), 0);
        }
        boolean isVague = declared.type() == Object.class && !subject.isTypeOfValues;
        return isVague || serializer instanceof RowSerializer ? takenBy(serializer) : of(declared);
    }

    /** Where no signature says what a serializer takes, its parts do. */
    private int takenBy(TypeSerializer<?> serializer) throws ReflectiveOperationException {
        if (!(serializer instanceof RowSerializer)) {
            return of(typeOf(serializer));
        }
        Field parts = RowSerializer.class.getDeclaredField("fieldSerializers");
        parts.setAccessible(true);
        List<Integer> fields = new ArrayList<>();
        for (TypeSerializer<?> part : (TypeSerializer<?>[]) parts.get(serializer)) {
            fields.add(takenBy(part));
        }
        int number = all.size();
        row(all.addObject(), fields);
        return number;
    }

    private void row(ObjectNode shape, List<Integer> fields) {
        shape.put("kind", "object")
                .put("type", Row.class.getName())
                .put("maker", "")
                .putArray("fields");
        ArrayNode arguments = shape.putArray("arguments");
        slot(arguments.addObject(), "kind", Resolved.of(RowKind.class)).put("nullable", false);
        for (int at = 0; at < fields.size(); at++) {
            arguments
                    .addObject()
                    .put("name", "f" + at)
                    .put("shape", fields.get(at))
                    .put("nullable", true);
        }
    }

    /** A list of calls of one method, each with its arguments. */
    int calls(Method method, List<Resolved> taken) {
        int number = all.size();
        ObjectNode list =
                all.addObject().put("kind", "list").put("type", ArrayList.class.getName());
        list.putObject("item").put("name", "call").put("shape", number + 1).put("nullable", false);
        ObjectNode call =
                all.addObject()
                        .put("kind", "object")
                        .put("type", Values.CALL)
                        .put("maker", Values.signature(method));
        call.putArray("fields");
        ArrayNode arguments = call.putArray("arguments");
        for (int at = 0; at < taken.size(); at++) {
            slot(arguments.addObject(), method.getParameters()[at].getName(), taken.get(at));
        }
        return number;
    }

    /** The classes of the job that have been met. */
    List<Class<?>> classes() {
        return numbers.keySet().stream()
                .<Class<?>>map(key -> ((Resolved) key.get(0)).type())
                .toList();
    }

    private static Resolved typeOf(TypeSerializer<?> serializer) {
        if (serializer instanceof TupleSerializerBase<?> tuple) {
            return new Resolved(
                    tuple.getTupleClass(),
                    Stream.of(tuple.getFieldSerializers()).map(Shapes::typeOf).toList());
        } else if (serializer instanceof ListSerializer<?> list) {
            return Resolved.of(List.class, typeOf(list.getElementSerializer()));
        } else if (serializer instanceof MapSerializer<?, ?> map) {
            return Resolved.of(
                    Map.class, typeOf(map.getKeySerializer()), typeOf(map.getValueSerializer()));
        }
        Resolved declared = Resolved.of(serializer.getClass()).argumentOf(TypeSerializer.class, 0);
        Object blank = declared.type() == Object.class ? serializer.createInstance() : null;
        return blank == null ? declared : Resolved.of(blank.getClass());
    }

    ObjectNode slot(ObjectNode slot, String name, Resolved type) {
        return slot.put("name", name)
                .put("shape", of(type))
                .put("nullable", !type.type().isPrimitive());
    }

    private int of(Resolved type) {
        return of(type, true);
    }

    private int of(Resolved type, boolean withSubclasses) {
        List<?> key = List.of(type, withSubclasses);
        if (numbers.containsKey(key)) {
            return numbers.get(key);
        }
        int number = all.size();
        numbers.put(key, number);
        ObjectNode shape = all.addObject().put("type", Loader.nameOf(type.boxed()));
        try {
            if (number >= MOST) {
                throw new InstantiationException("it is past the limit of " + MOST + " types");
            }
            describe(shape, type, withSubclasses);
        } catch (ReflectiveOperationException | RuntimeException | LinkageError failure) {
            shape.put("kind", "unbuilt").put("reason", Fault.reason(failure));
        }
        return number;
    }

    private void describe(ObjectNode shape, Resolved type, boolean withSubclasses)
            throws ReflectiveOperationException {
        Class<?> raw = type.boxed();
        Leaves.Leaf leaf = Leaves.of(raw);
        Optional<Method> factory =
                factories.stream().filter(it -> it.getReturnType() == raw).findFirst();
        Class<?> container = containerFor(raw);
        List<Resolved> options =
                withSubclasses && leaf == null && container == null ? optionsFor(type) : List.of();
        if (!options.isEmpty()) {
            ArrayNode numbered = shape.put("kind", "either").putArray("options");
            options.forEach(option -> numbered.add(of(option, false)));
        } else if (factory.isPresent()) {
            new Recipe(this, type).byFactory(shape, factory.get());
        } else if (leaf != null) {
            shape.put("kind", "leaf").putPOJO("edges", leaf.edges());
        } else if (container != null && Map.class.isAssignableFrom(container)) {
            shape.put("kind", "map").put("type", container.getName());
            slot(shape.putObject("key"), "key", type.argumentOf(Map.class, 0));
            slot(shape.putObject("value"), "value", type.argumentOf(Map.class, 1));
        } else if (container != null) {
            Class<?> owner = raw.isArray() || raw == Optional.class ? raw : Iterable.class;
            shape.put("kind", "list").put("type", container.getName());
            slot(shape.putObject("item"), "item", type.argumentOf(owner, 0));
        } else if (raw == Row.class) {
            row(shape, List.of(of(Resolved.of(String.class)), of(Resolved.of(Long.class))));
        } else {
            new Recipe(this, type).byReflection(shape);
        }
    }

    /** Null unless it is an array, a collection, a map or an optional. */
    private static Class<?> containerFor(Class<?> type) {
        if (type.isArray() || type == Optional.class) {
            return type;
        } else if (type != Iterable.class
                && !Collection.class.isAssignableFrom(type)
                && !Map.class.isAssignableFrom(type)) {
            return null;
        } else if (Modifier.isAbstract(type.getModifiers()) || type == EnumMap.class) {
            return COLLECTIONS.stream().filter(type::isAssignableFrom).findFirst().orElse(null);
        }
        return Stream.of(type.getDeclaredConstructors()).anyMatch(it -> it.getParameterCount() == 0)
                ? type
                : null;
    }

    /** The classes that a field of this type may hold, or none if that is only its own. */
    private List<Resolved> optionsFor(Resolved type) throws ClassNotFoundException {
        Class<?> raw = type.type();
        List<Resolved> options = new ArrayList<>();
        if (Usage.isOfJdk(raw)) {
            ANYTHING.stream()
                    .filter(raw::isAssignableFrom)
                    .forEach(it -> options.add(Resolved.of(it)));
            return options;
        }
        boolean hasFactory = factories.stream().anyMatch(it -> it.getReturnType() == raw);
        List<String> below =
                Modifier.isFinal(raw.getModifiers()) || hasFactory
                        ? List.of()
                        : catalogue.below(raw);
        for (String name : below.stream().limit(MOST_SUBCLASSES).toList()) {
            Class<?> subclass = Loader.named(name);
            if (!subclass.isAnonymousClass()
                    && !subclass.isLocalClass()
                    && !subclass.isSynthetic()) {
                Stream.ofNullable(type.narrowedTo(subclass)).forEach(options::add);
            }
        }
        if (!options.isEmpty() && !Modifier.isAbstract(raw.getModifiers())) {
            options.add(0, type);
        }
        return options;
    }
}
