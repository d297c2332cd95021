package truecopy.survey;

import com.esotericsoftware.kryo.Serializer;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.shaded.asm9.org.objectweb.asm.ClassReader;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;

import truecopy.contract.Loader;
import truecopy.contract.Own;
import truecopy.contract.Subject;
import truecopy.contract.Weaver;

import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.ProviderNotFoundException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The classes of a job, known by their files alone, so that one which cannot be loaded is still
 * listed.
 */
final class Catalogue {
    /** These cannot be made alone, so {@link Own} has a type for each. */
    private static final String NEEDS_A_TYPE =
            "org\\.apache\\.flink\\.api\\.java\\..*\\.(Pojo|Tuple|Row|Kryo)Serializer";

    private record Header(boolean isConcrete, List<String> parents) {}

    private final Map<String, Header> headers = new TreeMap<>();

    Catalogue(JsonNode classPath) throws IOException {
        for (JsonNode entry : classPath) {
            Path path = Path.of(entry.asText());
            if (Files.isDirectory(path)) {
                read(path);
                continue;
            }
            try (FileSystem jar = FileSystems.newFileSystem(path)) {
                read(jar.getPath("/"));
            } catch (IOException | ProviderNotFoundException damaged) {
                throw new IOException(path + " is not a jar, or is damaged");
            }
        }
    }

    private void read(Path root) throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file : files.filter(it -> it.toString().endsWith(".class")).toList()) {
                String name = root.relativize(file).toString().replace('/', '.');
                if (Loader.isOfJob(name) && !name.startsWith("META-INF")) {
                    add(file);
                }
            }
        }
    }

    private void add(Path file) throws IOException {
        try {
            ClassReader reader = Weaver.reader(Files.readAllBytes(file));
            List<String> parents =
                    Stream.concat(
                                    Stream.ofNullable(reader.getSuperName()),
                                    Stream.of(reader.getInterfaces()))
                            .map(name -> name.replace('/', '.'))
                            .toList();
            Header header = new Header(!Modifier.isAbstract(reader.getAccess()), parents);
            headers.putIfAbsent(reader.getClassName().replace('/', '.'), header);
        } catch (IndexOutOfBoundsException | IllegalArgumentException damaged) {
            throw new IOException(file + " is not a class file, or is damaged");
        }
    }

    private boolean descends(String name, Class<?> base, Set<String> met) {
        Header header = headers.get(name);
        if (header != null && !name.equals(base.getName())) {
            return met.add(name)
                    && header.parents().stream().anyMatch(parent -> descends(parent, base, met));
        }
        try {
            return base.isAssignableFrom(
                    Class.forName(name, false, Catalogue.class.getClassLoader()));
        } catch (ClassNotFoundException | LinkageError missing) {
            // Its subclass may be what is looked for, and the user should hear what it lacks.
            return base == TypeSerializer.class && name.endsWith("Serializer");
        }
    }

    /** The names of the concrete classes below {@code base}. */
    List<String> below(Class<?> base) {
        if (base == Own.Inner.class) {
            return List.of(Own.Derived.class.getName());
        }
        return headers.keySet().stream()
                .filter(name -> headers.get(name).isConcrete() && !name.equals(base.getName()))
                .filter(name -> descends(name, base, new HashSet<>()))
                .toList();
    }

    /** The serializers that are named, or else every one in the job. */
    ArrayNode subjects(JsonNode request) throws ReflectiveOperationException {
        List<String> names = new ArrayList<>();
        request.required("names").forEach(name -> names.add(name.asText()));
        Map<String, String> factories = new TreeMap<>();
        for (JsonNode name : request.required("job").path("factories")) {
            Method factory = Subject.method(name.asText());
            Class<?> made = factory.getReturnType();
            if (TypeSerializer.class.isAssignableFrom(made)
                    || TypeInformation.class.isAssignableFrom(made)) {
                factories.put(name.asText(), madeBy(name.asText(), made, request));
            }
        }
        ArrayNode subjects = Main.JSON.createArrayNode();
        if (request.path("all").asBoolean()) {
            factories
                    .keySet()
                    .forEach(name -> subjects.addObject().put("kind", "factory").put("name", name));
            below(TypeSerializer.class).stream()
                    .filter(name -> !factories.containsValue(name))
                    .forEach(names::add);
            names.addAll(below(Serializer.class));
        }
        for (String name : names) {
            add(subjects, name, factories);
        }
        return subjects;
    }

    /** The class of the serializer, which a factory's signature need not show. */
    private static String madeBy(String factory, Class<?> declared, JsonNode request) {
        try {
            JsonNode subject = Main.object().put("kind", "factory").put("name", factory);
            return Subject.of(subject, request.get("job")).fresh().getClass().getName();
        } catch (ReflectiveOperationException
                | RuntimeException
                | LinkageError reportedWhenOpened) {
            return declared.getName();
        }
    }

    private static void add(ArrayNode subjects, String name, Map<String, String> factories) {
        Class<?> type = null;
        try {
            type = Loader.named(name);
        } catch (ClassNotFoundException | LinkageError reportedWhenOpened) {
            // It may be a method.
        }
        String binary = type == null ? name : type.getName();
        List<String> makers =
                factories.keySet().stream().filter(it -> factories.get(it).equals(binary)).toList();
        if (!makers.isEmpty() || name.matches(".*(#|::).*")) {
            (makers.isEmpty() ? List.of(name) : makers)
                    .forEach(it -> subjects.addObject().put("kind", "factory").put("name", it));
        } else if (binary.matches(NEEDS_A_TYPE)) {
            String own = binary.replaceAll(NEEDS_A_TYPE, "$1").toLowerCase(Locale.ROOT);
            subjects.addObject().put("kind", "own").put("name", own);
        } else if (type != null && Serializer.class.isAssignableFrom(type)) {
            String written = Resolved.of(type).argumentOf(Serializer.class, 0).type().getName();
            subjects.addObject().put("kind", "kryo").put("name", binary).put("of", written);
        } else {
            subjects.addObject().put("kind", "serializer").put("name", binary);
        }
    }
}
