package truecopy.survey;

import java.lang.invoke.MethodType;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** A type with its variables replaced. The one argument of an array is its component. */
record Resolved(Class<?> type, List<Resolved> arguments) {
    static final Resolved OBJECT = new Resolved(Object.class, List.of());

    /**
     * A type such as {@code Nest<T>} with a field of {@code Nest<List<T>>} would otherwise never
     * end.
     */
    private static final int DEEPEST = 6;

    static Resolved of(Type type) {
        return OBJECT.resolve(type, 0);
    }

    static Resolved of(Class<?> type, Resolved... arguments) {
        return new Resolved(type, List.of(arguments));
    }

    /** {@code member} is the type of a field or a parameter of this type. */
    Resolved resolve(Type member) {
        return resolve(member, 0).cut(DEEPEST);
    }

    private Resolved cut(int depth) {
        return new Resolved(
                type,
                depth == 0 ? List.of() : arguments.stream().map(it -> it.cut(depth - 1)).toList());
    }

    private Resolved resolve(Type member, int depth) {
        if (member instanceof ParameterizedType generic) {
            Stream<Type> given =
                    depth > DEEPEST ? Stream.of() : Stream.of(generic.getActualTypeArguments());
            return new Resolved(
                    (Class<?>) generic.getRawType(),
                    given.map(it -> resolve(it, depth + 1)).toList());
        } else if (member instanceof GenericArrayType array) {
            Resolved item = resolve(array.getGenericComponentType(), depth + 1);
            // Its class is that of the erasure, whatever it holds.
            return of(
                    OBJECT.resolve(array.getGenericComponentType(), depth + 1).type.arrayType(),
                    item);
        } else if (member instanceof WildcardType wildcard) {
            return resolve(wildcard.getUpperBounds()[0], depth + 1);
        } else if (member instanceof TypeVariable<?> variable) {
            Resolved bound = resolve(variable.getBounds()[0], DEEPEST + 1);
            if (variable.getGenericDeclaration() instanceof Class<?> owner
                    && owner.isAssignableFrom(type)) {
                Resolved given =
                        argumentOf(
                                owner, Arrays.asList(owner.getTypeParameters()).indexOf(variable));
                return bound.type.isAssignableFrom(given.type) ? given : bound;
            }
            return bound;
        }
        Class<?> plain = (Class<?>) member;
        return plain.isArray()
                ? of(plain, resolve(plain.getComponentType(), depth + 1))
                : new Resolved(plain, List.of());
    }

    /** What this type gives a parameter of {@code owner}, which it extends. */
    Resolved argumentOf(Class<?> owner, int index) {
        if (type == owner) {
            return index < arguments.size() ? arguments.get(index) : OBJECT;
        }
        return Stream.concat(
                        Stream.ofNullable(type.getGenericSuperclass()),
                        Stream.of(type.getGenericInterfaces()))
                .map(this::resolve)
                .filter(parent -> owner.isAssignableFrom(parent.type))
                .findFirst()
                .map(parent -> parent.argumentOf(owner, index))
                .orElse(OBJECT);
    }

    /** {@code subclass}, with the arguments that make it one of this type. Null if none do. */
    Resolved narrowedTo(Class<?> subclass) {
        boolean passesThemOn = subclass.getTypeParameters().length == arguments.size();
        Resolved narrow = new Resolved(subclass, passesThemOn ? arguments : List.of());
        for (int at = 0; at < arguments.size(); at++) {
            if (!arguments.get(at).type.isAssignableFrom(narrow.argumentOf(type, at).type)) {
                return null;
            }
        }
        return narrow;
    }

    Class<?> boxed() {
        return MethodType.methodType(type).wrap().returnType();
    }
}
