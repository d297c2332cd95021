package truecopy.contract;

import java.lang.reflect.InvocationTargetException;
import java.nio.BufferOverflowException;
import java.nio.BufferUnderflowException;
import java.util.ArrayList;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.stream.Stream;

/** A breach of the contract. Its kind is spelled as truecopy's findings spell it. */
public final class Fault extends AssertionError {
    private static final long serialVersionUID = 1;
    private static final int LONGEST_CHAIN = 32;

    public final String kind;

    /** The field, or the method that threw. It may be null. */
    public final String at;

    public String detail;
    public String value;
    public String cameBack;
    public transient List<Turns.Step> timeline;

    Fault(String kind, String at, String detail, Object value) {
        this.kind = kind;
        this.at = at;
        this.detail = detail;
        this.value = value == null ? null : value.toString();
    }

    /** Throws one unless {@code actual} holds what {@code expected} shows. */
    static void unlessSame(Picture expected, Object actual, String detail) {
        Picture.Difference difference;
        try {
            difference = expected.differenceFrom(Picture.of(actual));
        } catch (RuntimeException broken) {
            throw new Fault(
                    "value-changed",
                    null,
                    detail + ", which cannot be looked at: " + broken,
                    expected);
        }
        if (difference != null) {
            Picture ours = difference.ours();
            Picture theirs = difference.theirs();
            boolean isRetyped =
                    !ours.type().equals(theirs.type())
                            && !ours.type().isEmpty()
                            && !theirs.type().isEmpty();
            String types = isRetyped ? ": " + ours.type() + " became " + theirs.type() : "";
            Fault fault =
                    new Fault(
                            isRetyped ? "type-changed" : "value-changed",
                            difference.at(),
                            detail + types,
                            ours);
            fault.cameBack = theirs.toString();
            throw fault;
        }
    }

    /**
     * For an exception from the serializer. A class that cannot be loaded is no fault of its own,
     * and is thrown on.
     */
    static Fault of(Throwable thrown, String call, Object value) {
        for (Throwable link : chain(thrown)) {
            if (link instanceof LinkageError unloaded) {
                throw unloaded;
            }
        }
        Throwable root = rootOf(thrown);
        String kind =
                root instanceof StackOverflowError
                        ? "stack-overflow"
                        : root instanceof OutOfMemoryError
                                ? "out-of-memory"
                                : root instanceof Turns.Exit ? "crash" : "threw";
        String said = root instanceof Turns.Exit ? ": " + root.getMessage() : " threw " + root;
        Fault fault = new Fault(kind, placeOf(root.getStackTrace()), call + said, value);
        fault.initCause(thrown);
        return fault;
    }

    /** Whether an exception from writing {@code value} turns it down, and is not an accident. */
    static boolean isRefusal(Throwable thrown, Picture value) {
        Throwable root = rootOf(thrown);
        boolean isAccident =
                root instanceof Error
                        || root instanceof IndexOutOfBoundsException
                        || root instanceof BufferOverflowException
                        || root instanceof BufferUnderflowException
                        || root instanceof NegativeArraySizeException
                        || root instanceof NoSuchElementException
                        || root instanceof ConcurrentModificationException
                        || root instanceof NullPointerException && !value.hasNull();
        List<String> stack =
                Stream.of(root.getStackTrace()).map(StackTraceElement::getClassName).toList();
        boolean isOfBuffer = !stack.isEmpty() && stack.get(0).matches("java\\.nio\\.\\w*Buffer");
        // Kryo was chosen for the class, and cannot write it.
        String thrower =
                stack.stream()
                        .filter(type -> !type.matches("(java|jdk|sun)\\..*"))
                        .findFirst()
                        .orElse("");
        return !isAccident
                && !isOfBuffer
                && !(thrower.startsWith("com.esotericsoftware.") && !value.hasNull());
    }

    private static List<Throwable> chain(Throwable thrown) {
        List<Throwable> chain = new ArrayList<>();
        for (Throwable link = thrown;
                link != null && chain.size() < LONGEST_CHAIN;
                link = link.getCause()) {
            chain.add(link);
        }
        return chain;
    }

    public static Throwable rootOf(Throwable thrown) {
        List<Throwable> chain = chain(thrown);
        return chain.get(chain.size() - 1);
    }

    /** Why something could not be loaded or made, in words. */
    public static String reason(Throwable thrown) {
        Throwable own = thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
        Throwable root = rootOf(own);
        if (chain(own).stream().anyMatch(ExceptionInInitializerError.class::isInstance)
                || isInInitialiser(root)) {
            return "a static initialiser threw " + root + ", in " + placeOf(root.getStackTrace());
        } else if (own instanceof UnsupportedClassVersionError) {
            return "the job is built for a newer Java than this one, "
                    + Runtime.version().feature()
                    + ". Set JAVA_HOME to a later JDK. ("
                    + own.getMessage()
                    + ")";
        } else if (own instanceof NoClassDefFoundError || own instanceof TypeNotPresentException) {
            return "it needs "
                    + String.valueOf(root.getMessage()).replace('/', '.')
                    + ", which is not on the class path";
        } else if (own instanceof IncompatibleClassChangeError) {
            return "the job seems to be built for another version of Flink, or of a library: "
                    + own;
        }
        return own instanceof ReflectiveOperationException ? own.getMessage() : root.toString();
    }

    private static boolean isInInitialiser(Throwable root) {
        return Stream.of(root.getStackTrace())
                .anyMatch(frame -> frame.getMethodName().equals("<clinit>"));
    }

    /**
     * The innermost method that is neither the JDK's, ours, Jackson's, nor one of Flink's views.
     */
    public static String placeOf(StackTraceElement[] stack) {
        for (StackTraceElement frame : stack) {
            String type = frame.getClassName();
            boolean isPlumbing =
                    type.startsWith(Fault.class.getPackageName() + ".")
                            || type.matches(
                                    "(org\\.apache\\.flink\\.(core\\.memory|util|shaded)|com\\.fasterxml)\\..*");
            if (frame.getModuleName() == null && !isPlumbing) {
                return type.substring(type.lastIndexOf('.') + 1) + "." + frame.getMethodName();
            }
        }
        return null;
    }

    @Override
    public String getMessage() {
        return (at == null ? "" : "at " + at + ": ")
                + detail
                + (value == null ? "" : ", for " + value)
                + (cameBack == null ? "" : ", which came back as " + cameBack);
    }
}
