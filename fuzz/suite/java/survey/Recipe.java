package truecopy.survey;

import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

import truecopy.contract.Usage;
import truecopy.contract.Values;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.lang.reflect.RecordComponent;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * How to make an object as the job's own code could. A field that a constructor checks or derives
 * is left to it, since a serializer need not keep a value that cannot occur.
 */
record Recipe(Shapes shapes, Resolved type) {
    private static final String NAME_A_FACTORY =
            ". Name a static method that returns one with --factory";

    void byFactory(ObjectNode shape, Method factory) {
        describe(shape, factory, List.of(), List.of());
    }

    void byReflection(ObjectNode shape) throws ReflectiveOperationException {
        Class<?> raw = type.type();
        if (Usage.isOfJdk(raw)) {
            throw new InstantiationException(
                    "it is a class of the JDK that truecopy does not know" + NAME_A_FACTORY);
        } else if (Modifier.isAbstract(raw.getModifiers())) {
            throw new InstantiationException(
                    "it is abstract, and the job has no class that extends it" + NAME_A_FACTORY);
        }
        Executable maker = maker();
        describe(
                shape,
                maker,
                Usage.fieldsOf(raw).stream().filter(field -> isAssigned(field, maker)).toList(),
                adders());
    }

    /** The methods that put something into the fields which the class manages. */
    private List<Method> adders() {
        Stream<Class<?>> owners =
                Stream.iterate(type.type(), it -> !Usage.isOfJdk(it), Class::getSuperclass);
        return owners.flatMap(owner -> Stream.of(owner.getDeclaredMethods()))
                .filter(
                        it ->
                                (it.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC)) == 0
                                        && !it.isSynthetic())
                .filter(
                        it ->
                                Usage.manages(it)
                                        && !it.getName()
                                                .matches(
                                                        "(remove|clear|reset|poll|pop|read|copy|close).*"))
                .filter(
                        it ->
                                Stream.of(it.getParameterTypes())
                                        .noneMatch(
                                                taken -> taken == type.type() || isOpaque(taken)))
                .sorted(Comparator.comparing(Values::signature))
                .toList();
    }

    /** Such as a stream or a function, of which no value is made. */
    private static boolean isOpaque(Class<?> type) {
        return type.getName()
                .matches("(java\\.io|java\\.util\\.function|org\\.apache\\.flink\\.core)\\..*");
    }

    private Executable maker() throws NoSuchMethodException {
        Class<?> raw = type.type();
        if (raw.isRecord()) {
            return raw.getDeclaredConstructor(
                    Stream.of(raw.getRecordComponents())
                            .map(RecordComponent::getType)
                            .toArray(Class<?>[]::new));
        }
        Stream<Method> factories =
                Stream.of(raw.getDeclaredMethods())
                        .filter(
                                it ->
                                        Modifier.isStatic(it.getModifiers())
                                                && it.getReturnType() == raw);
        boolean isBean =
                Usage.fieldsOf(raw).stream()
                        .allMatch(
                                it ->
                                        isOpen(it)
                                                || isFilled(it)
                                                        && !Modifier.isPrivate(it.getModifiers()));
        Comparator<Executable> fitness =
                Comparator.<Executable, Boolean>comparing(
                                it ->
                                        isBean
                                                && it instanceof Constructor
                                                && it.getParameterCount() == 0
                                                && Usage.fieldsOf(raw).stream()
                                                        .noneMatch(
                                                                field ->
                                                                        isFilled(field)
                                                                                && !isInitialised(
                                                                                        field, it)))
                        // One that copies needs an object to start from.
                        .thenComparing(
                                it ->
                                        !List.of(it.getParameterTypes()).contains(raw)
                                                || it.getParameterCount() > 1)
                        .thenComparing(it -> it.getParameterCount() > 0)
                        .thenComparing(it -> !Modifier.isPrivate(it.getModifiers()))
                        .thenComparing(it -> it instanceof Constructor)
                        .thenComparing(Executable::getParameterCount)
                        .thenComparing(Values::signature);
        return Stream.<Executable>concat(Stream.of(raw.getDeclaredConstructors()), factories)
                .filter(it -> !it.isSynthetic())
                .max(fitness)
                .orElseThrow(
                        () -> new NoSuchMethodException("it has no constructor" + NAME_A_FACTORY));
    }

    private static boolean isOpen(Field field) {
        int modifiers = field.getModifiers();
        return !Modifier.isFinal(modifiers)
                && (!Modifier.isPrivate(modifiers) || Usage.setterOf(field) != null);
    }

    /** Whether it is final, and what it holds can be given other contents. */
    private static boolean isFilled(Field field) {
        Class<?> held = field.getType();
        boolean hasContents =
                held.isArray()
                        || Collection.class.isAssignableFrom(held)
                        || Map.class.isAssignableFrom(held);
        return Modifier.isFinal(field.getModifiers()) && hasContents && Usage.isExposed(field);
    }

    private static Map<String, Integer> initialisedBy(Executable maker) {
        return maker instanceof Constructor<?> constructor
                ? Usage.initialisedBy(constructor)
                : Map.of();
    }

    private static boolean isInitialised(Field field, Executable maker) {
        return field.getDeclaringClass() != maker.getDeclaringClass()
                || initialisedBy(maker).containsKey(field.getName());
    }

    private boolean isAssigned(Field field, Executable maker) {
        boolean isOwn = field.getDeclaringClass() == type.type();
        Integer parameter = isOwn ? initialisedBy(maker).get(field.getName()) : null;
        boolean isBare = maker instanceof Constructor && maker.getParameterCount() == 0;
        if (type.type().isRecord()
                || parameter != null && parameter >= 0
                || Usage.isManaged(field)) {
            return false;
        } else if (Modifier.isFinal(field.getModifiers())) {
            return isFilled(field) && (isBare || parameter != null);
        }
        return isBare || isOpen(field);
    }

    private void describe(
            ObjectNode shape, Executable maker, List<Field> assigned, List<Method> adders) {
        ArrayNode arguments = shape.putArray("arguments");
        Parameter[] parameters = maker.getParameters();
        for (int at = 0; at < parameters.length; at++) {
            shapes.slot(
                    arguments.addObject(),
                    nameOf(maker, at),
                    type.resolve(parameters[at].getParameterizedType()));
        }
        ArrayNode fields = shape.putArray("fields");
        for (Field field : assigned) {
            ObjectNode slot = fields.addObject();
            shapes.slot(
                    slot, Values.nameOf(field, type.type()), type.resolve(field.getGenericType()));
            boolean isAlwaysThere =
                    !isOpen(field) && initialisedBy(maker).containsKey(field.getName());
            slot.put(
                    "nullable",
                    slot.get("nullable").asBoolean()
                            && !isAlwaysThere
                            && !Modifier.isFinal(field.getModifiers()));
        }
        for (Method adder : adders) {
            List<Resolved> taken =
                    Stream.of(adder.getGenericParameterTypes()).map(type::resolve).toList();
            fields.addObject()
                    .put("name", adder.getName() + "()")
                    .put("shape", shapes.calls(adder, taken))
                    .put("nullable", false);
        }
        shape.put("kind", "object").put("maker", Values.signature(maker));
    }

    /**
     * That of the field which the parameter goes into, since class files seldom name parameters.
     */
    private String nameOf(Executable maker, int at) {
        List<String> fields =
                initialisedBy(maker).entrySet().stream()
                        .filter(it -> it.getValue() == at)
                        .map(Map.Entry::getKey)
                        .toList();
        return fields.size() == 1 ? fields.get(0) : maker.getParameters()[at].getName();
    }
}
