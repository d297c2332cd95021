package truecopy.contract;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Loads the job, Flink and this package a second time, with scheduling points in the code that is
 * tested.
 */
public final class Loader extends ClassLoader {
    private static final String[] SHARED = {
        "org.apache.flink.shaded.", "org.slf4j.", "org.apache.logging."
    };

    /**
     * How many fields Kryo's tables read depends on identity hashes, which differ from run to run.
     */
    private static final String KRYO_TABLE =
            "com\\.esotericsoftware\\.kryo\\.util\\.\\w*Map(\\$.*)?";

    private static final String[] LIBRARIES = {
        "com.esotericsoftware.kryo.", "com.twitter.chill.",
        "org.apache.flink.api.common.typeutils.", "org.apache.flink.api.java.typeutils.runtime.",
    };

    /** Not all of {@code org.apache.flink}, which some jobs take for their own package. */
    private static final Pattern NOT_THE_JOBS =
            Pattern.compile(
                    "(com\\.esotericsoftware|com\\.twitter\\.chill|org\\.objenesis|scala|"
                            + "org\\.apache\\.flink\\.(api|annotation|avro|cdc|cep|client|configuration|connectors?|"
                            + "contrib|core|formats|kafka|metrics|runtime|shaded|state|streaming|table|types|util))\\..*");

    private final String callers;

    /** The package of {@code caller} gets no points. */
    public Loader(Class<?> caller) {
        super(Loader.class.getClassLoader());
        callers = caller.getPackageName() + ".";
    }

    /** Calls a static method of {@code type} as this loader has it. */
    public Object enter(Class<?> type, String method, String argument) throws Throwable {
        ClassLoader before = Thread.currentThread().getContextClassLoader();
        Method entry = loadClass(type.getName()).getDeclaredMethod(method, String.class);
        entry.setAccessible(true);
        Thread.currentThread().setContextClassLoader(this);
        try {
            return entry.invoke(null, argument);
        } catch (InvocationTargetException thrown) {
            throw thrown.getCause();
        } finally {
            Thread.currentThread().setContextClassLoader(before);
        }
    }

    /** Finds a class, with no initialising. A nested one may be named with a dot. */
    public static Class<?> named(String name) throws ClassNotFoundException {
        String whole = name.startsWith(".") ? Loader.class.getPackageName() + name : name;
        for (StringBuilder binary = new StringBuilder(whole); ; ) {
            try {
                return Class.forName(binary.toString(), false, Loader.class.getClassLoader());
            } catch (ClassNotFoundException missing) {
                int dot = binary.lastIndexOf(".");
                if (dot < 0) {
                    throw new ClassNotFoundException(name + " is not on the class path");
                }
                binary.setCharAt(dot, '$');
            }
        }
    }

    /** The inverse of {@link #named}. This package has another name in each test. */
    public static String nameOf(Class<?> type) {
        String own = Loader.class.getPackageName();
        return type.getName().startsWith(own + ".")
                ? type.getName().substring(own.length())
                : type.getName();
    }

    /** The class file, or null. */
    public static byte[] bytesOf(ClassLoader loader, String name) {
        try (InputStream file = loader.getResourceAsStream(name.replace('.', '/') + ".class")) {
            return file == null ? null : file.readAllBytes();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** A fat jar may hold Flink's classes too. */
    public static boolean isOfJob(String name) {
        return !NOT_THE_JOBS.matcher(name).matches()
                && !name.startsWith(Loader.class.getPackageName() + ".");
    }

    private static boolean isIn(String name, String... packages) {
        return Stream.of(packages).anyMatch(name::startsWith);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null || isIn(name, SHARED)) {
            return loaded != null ? loaded : super.loadClass(name, resolve);
        }
        try {
            return getPlatformClassLoader().loadClass(name);
        } catch (ClassNotFoundException notOfTheJdk) {
            return findClass(name);
        }
    }

    @Override
    protected synchronized Class<?> findClass(String name) throws ClassNotFoundException {
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
            return loaded;
        }
        byte[] bytes = bytesOf(getParent(), name);
        if (bytes == null) {
            throw new ClassNotFoundException(name);
        }
        boolean isLibrary = isIn(name, LIBRARIES) && !name.matches(KRYO_TABLE);
        if (isLibrary || isOfJob(name) && !name.startsWith(callers)) {
            bytes = Weaver.weave(bytes, !isLibrary);
        }
        return defineClass(name, bytes, 0, bytes.length);
    }
}
