package bridge;

import org.objenesis.ObjenesisHelper;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Makes the JDK's collections and maps through their public factories, as a job would. */
final class Containers {
    private static final Class<?> FIXED_SIZE_LIST = Arrays.asList().getClass();

    /** By name within java.util. A map's contents are its keys and values in turn. */
    private static final Map<String, Function<List<Object>, Object>> FACTORIES =
            Map.ofEntries(
                    Map.entry("ImmutableCollections$List12", List::copyOf),
                    Map.entry("ImmutableCollections$ListN", Containers::listN),
                    Map.entry(
                            "ImmutableCollections$SubList",
                            items -> List.copyOf(items).subList(0, items.size())),
                    Map.entry("ImmutableCollections$Set12", Set::copyOf),
                    Map.entry("ImmutableCollections$SetN", Set::copyOf),
                    Map.entry("ImmutableCollections$Map1", items -> Map.copyOf(map(items))),
                    Map.entry("ImmutableCollections$MapN", items -> Map.copyOf(map(items))),
                    Map.entry("Collections$EmptyList", items -> Collections.emptyList()),
                    Map.entry("Collections$EmptySet", items -> Collections.emptySet()),
                    Map.entry("Collections$EmptyMap", items -> Collections.emptyMap()),
                    Map.entry(
                            "Collections$SingletonList",
                            items -> Collections.singletonList(items.get(0))),
                    Map.entry(
                            "Collections$SingletonSet",
                            items -> Collections.singleton(items.get(0))),
                    Map.entry(
                            "Collections$SingletonMap",
                            items -> Collections.singletonMap(items.get(0), items.get(1))),
                    Map.entry(
                            "Collections$UnmodifiableCollection",
                            Collections::unmodifiableCollection),
                    Map.entry(
                            "Collections$UnmodifiableRandomAccessList",
                            Collections::unmodifiableList),
                    Map.entry(
                            "Collections$UnmodifiableList",
                            items -> Collections.unmodifiableList(new LinkedList<>(items))),
                    Map.entry(
                            "Collections$UnmodifiableSet",
                            items -> Collections.unmodifiableSet(new LinkedHashSet<>(items))),
                    Map.entry(
                            "Collections$UnmodifiableMap",
                            items -> Collections.unmodifiableMap(map(items))),
                    Map.entry(
                            "Collections$SynchronizedRandomAccessList",
                            Collections::synchronizedList),
                    Map.entry(
                            "Collections$SynchronizedList",
                            items -> Collections.synchronizedList(new LinkedList<>(items))),
                    Map.entry(
                            "Collections$SynchronizedSet",
                            items -> Collections.synchronizedSet(new LinkedHashSet<>(items))),
                    Map.entry(
                            "Collections$SynchronizedMap",
                            items -> Collections.synchronizedMap(map(items))),
                    Map.entry(
                            "ArrayList$SubList",
                            items -> new ArrayList<>(items).subList(0, items.size())));

    private Containers() {}

    /** Whether the class needs its contents in order to be made. */
    static boolean isMadeWhole(Class<?> type) {
        return factory(type) != null;
    }

    static Object whole(Class<?> type, List<Object> contents) {
        return factory(type).apply(contents);
    }

    /** Only {@code Arrays.asList} keeps the class of its elements. */
    static Object empty(Class<?> type, Class<?> element, int size, Object comparator)
            throws ReflectiveOperationException {
        if (type == FIXED_SIZE_LIST) {
            return Arrays.asList((Object[]) Array.newInstance(element, size));
        }
        Constructor<?> constructor =
                comparator == null
                        ? type.getDeclaredConstructor()
                        : type.getDeclaredConstructor(Comparator.class);
        constructor.setAccessible(true);
        return comparator == null ? constructor.newInstance() : constructor.newInstance(comparator);
    }

    /** No constructor runs, since the class may have none that suits. */
    static Object plainObject(Class<?> type) {
        return Stream.<Object>of(String.CASE_INSENSITIVE_ORDER, Collections.reverseOrder())
                .filter(singleton -> singleton.getClass() == type)
                .findAny()
                .orElseGet(() -> ObjenesisHelper.newInstance(type));
    }

    @SuppressWarnings("unchecked") // Type arguments are erased, so any collection takes any object.
    static void fill(Object container, List<Object> contents) {
        if (container instanceof Map) {
            for (int key = 0; key < contents.size(); key += 2) {
                ((Map<Object, Object>) container).put(contents.get(key), contents.get(key + 1));
            }
        } else if (container.getClass() == FIXED_SIZE_LIST) {
            Collections.copy((List<Object>) container, contents);
        } else {
            // One at a time, so that a hash table grows as it does when Kryo reads it.
            contents.forEach(((Collection<Object>) container)::add);
        }
    }

    private static Function<List<Object>, Object> factory(Class<?> type) {
        String prefix = "java.util.";
        return type.getName().startsWith(prefix)
                ? FACTORIES.get(type.getName().substring(prefix.length()))
                : null;
    }

    /** {@code List.of} makes this class only for some sizes, and never with null. */
    private static List<Object> listN(List<Object> items) {
        boolean needsStream = items.size() == 1 || items.size() == 2 || items.contains(null);
        return needsStream ? items.stream().toList() : List.copyOf(items);
    }

    private static Map<Object, Object> map(List<Object> contents) {
        Map<Object, Object> map = new LinkedHashMap<>();
        fill(map, contents);
        return map;
    }
}
