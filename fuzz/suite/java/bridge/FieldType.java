package bridge;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/**
 * A field's type as a version of Kryo sees it: a class or a variable, with any arguments.
 *
 * <p>Each dist jar has one Kryo, and a descriptor has to serve both, so this goes by reflection
 * alone.
 */
record FieldType(Type head, List<FieldType> arguments) {
    private static final FieldType OBJECT = new FieldType(Object.class, List.of());

    /**
     * Kryo 5 follows arguments to any depth, takes a wildcard for its bound, and looks into
     * superclasses.
     */
    static FieldType inKryo5(Type type, Class<?> owner) {
        if (type instanceof ParameterizedType generic) {
            return new FieldType(
                    generic.getRawType(),
                    argumentsOf(generic, argument -> inKryo5(argument, owner)));
        }
        if (type instanceof GenericArrayType array) {
            FieldType element = inKryo5(array.getGenericComponentType(), owner);
            return element.head instanceof Class<?> known
                    ? new FieldType(arrayOf(known), element.arguments)
                    : element;
        }
        if (type instanceof WildcardType wildcard) {
            Type upper = wildcard.getUpperBounds()[0];
            boolean isLower = upper == Object.class && wildcard.getLowerBounds().length != 0;
            return bare(inKryo5(isLower ? wildcard.getLowerBounds()[0] : upper, owner).head);
        }
        if (type instanceof TypeVariable<?> variable && variable.getGenericDeclaration() != owner) {
            Type passed = passedFor(variable, owner);
            return passed == null ? OBJECT : bare(inKryo5(passed, owner).head);
        }
        return bare(type);
    }

    /**
     * Kryo 2.24 takes arguments one level deep, and knows a variable only by its name, in a class
     * that has some.
     */
    static FieldType inKryo2(Field field, Class<?> owner) {
        boolean hasVariables = owner.getTypeParameters().length != 0;
        Type type = field.getGenericType();
        if (type instanceof TypeVariable) {
            return bare(hasVariables ? type : field.getType());
        }
        while (type instanceof GenericArrayType array) {
            type = array.getGenericComponentType();
        }
        Function<Type, FieldType> shallow =
                argument ->
                        argument instanceof ParameterizedType generic
                                ? bare(generic.getRawType())
                                : argument instanceof WildcardType
                                        ? OBJECT
                                        // No variable has the name of an array, so this one is
                                        // never bound.
                                        : bare(argument);
        return new FieldType(
                field.getType(),
                type instanceof ParameterizedType generic
                        ? argumentsOf(generic, shallow)
                        : List.of());
    }

    /**
     * Whether Kryo 2.24 would write a field of either type alike. It looks no deeper than the
     * arguments.
     */
    boolean isAlikeInKryo2(FieldType other) {
        return head.equals(other.head)
                && arguments.stream()
                        .map(FieldType::head)
                        .toList()
                        .equals(other.arguments.stream().map(FieldType::head).toList());
    }

    /**
     * Kryo 5 heeds type arguments only if there are no more than this. It counts one that is handed
     * up at each level.
     */
    static int parametersInHierarchy(Class<?> type) {
        int total = 0;
        for (Class<?> level = type; level != null; level = level.getSuperclass()) {
            for (TypeVariable<?> parameter : level.getTypeParameters()) {
                total += 1 + timesHandedUp(parameter, level);
            }
        }
        return total;
    }

    private static int timesHandedUp(Type parameter, Class<?> from) {
        int times = 0;
        for (Class<?> level = from;
                level.getGenericSuperclass() instanceof ParameterizedType parent;
                level = level.getSuperclass()) {
            int position = List.of(parent.getActualTypeArguments()).indexOf(parameter);
            if (position >= 0) {
                parameter = level.getSuperclass().getTypeParameters()[position];
                times++;
            }
        }
        return times;
    }

    /** What the subclass of a variable's class passes for it; or null if it passes nothing. */
    private static Type passedFor(TypeVariable<?> variable, Class<?> owner) {
        for (Class<?> level = owner;
                level.getGenericSuperclass() instanceof ParameterizedType parent;
                level = level.getSuperclass()) {
            int position = List.of(level.getSuperclass().getTypeParameters()).indexOf(variable);
            if (position >= 0) {
                return parent.getActualTypeArguments()[position];
            }
        }
        return null;
    }

    private static List<FieldType> argumentsOf(
            ParameterizedType generic, Function<Type, FieldType> resolve) {
        return Arrays.stream(generic.getActualTypeArguments()).map(resolve).toList();
    }

    private static FieldType bare(Type head) {
        return new FieldType(head, List.of());
    }

    private static Class<?> arrayOf(Class<?> element) {
        return Array.newInstance(element, 0).getClass();
    }
}
