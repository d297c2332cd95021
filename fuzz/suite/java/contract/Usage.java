package truecopy.contract;

import org.apache.flink.shaded.asm9.org.objectweb.asm.Opcodes;
import org.apache.flink.shaded.asm9.org.objectweb.asm.Type;
import org.apache.flink.shaded.asm9.org.objectweb.asm.tree.AbstractInsnNode;
import org.apache.flink.shaded.asm9.org.objectweb.asm.tree.ClassNode;
import org.apache.flink.shaded.asm9.org.objectweb.asm.tree.FieldInsnNode;
import org.apache.flink.shaded.asm9.org.objectweb.asm.tree.MethodInsnNode;
import org.apache.flink.shaded.asm9.org.objectweb.asm.tree.MethodNode;
import org.apache.flink.shaded.asm9.org.objectweb.asm.tree.VarInsnNode;
import org.apache.flink.types.Row;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * What a class does with its own fields, by its bytecode. Modifiers alone do not say what can
 * change.
 */
public final class Usage {
    private static final ClassValue<Usage> OF =
            new ClassValue<>() {
                @Override
                protected Usage computeValue(Class<?> type) {
                    return new Usage(type);
                }
            };

    private final List<Field> fields = new ArrayList<>();
    private final Map<String, Method> setters = new HashMap<>();
    private final Set<String> reassigned = new HashSet<>();
    private final Set<String> cached = new HashSet<>();
    private final Set<String> returned = new HashSet<>();
    private final Set<String> edited = new HashSet<>();
    private final Set<String> given = new HashSet<>();
    private final Set<String> filledByGetter = new HashSet<>();

    /** The fields that each method assigns or edits, by its name and descriptor. */
    private final Map<String, Set<String>> changedBy = new HashMap<>();

    /**
     * For each constructor's descriptor, the fields that it assigns, each with its parameter's
     * number or -1.
     */
    private final Map<String, Map<String, Integer>> initialised = new HashMap<>();

    private Usage(Class<?> type) {
        byte[] file = Loader.bytesOf(type.getClassLoader(), type.getName());
        if (file != null) {
            ClassNode node = new ClassNode();
            Weaver.reader(file).accept(node, 0);
            node.methods.forEach(method -> read(node.name, method));
        }
        filledByGetter.stream().filter(name -> !given.contains(name)).forEach(cached::add);
        if (type == Row.class) {
            // Its serializer lends each row the names of the fields.
            cached.add("positionByName");
        }
        if (!isOfJdk(type.getSuperclass())) {
            fields.addAll(fieldsOf(type.getSuperclass()));
        }
        for (Field field : type.getDeclaredFields()) {
            boolean isState = (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0;
            if (isState && !field.isSynthetic() && !cached.contains(field.getName())) {
                field.setAccessible(true);
                fields.add(field);
                findSetter(field);
            }
        }
    }

    public static boolean isOfJdk(Class<?> type) {
        return type == null || type.getModule().isNamed();
    }

    /**
     * Those that hold its state, the inherited ones first: none that is static, transient or only a
     * cache.
     */
    public static List<Field> fieldsOf(Class<?> type) {
        return isOfJdk(type) ? List.of() : OF.get(type).fields;
    }

    /** Whether code that has the object can give this field another value. */
    public static boolean isWritable(Field field) {
        return !Modifier.isFinal(field.getModifiers())
                && (!isPrivate(field)
                        || OF.get(field.getDeclaringClass()).reassigned.contains(field.getName()));
    }

    /** Whether such code can get at what the field holds, or have it changed. */
    public static boolean isExposed(Field field) {
        Usage usage = OF.get(field.getDeclaringClass());
        return !isPrivate(field)
                || usage.returned.contains(field.getName())
                || usage.edited.contains(field.getName());
    }

    /**
     * Whether only the class's own methods change it, and so may keep it in step with other fields.
     */
    public static boolean isManaged(Field field) {
        Usage usage = OF.get(field.getDeclaringClass());
        return isPrivate(field)
                && setterOf(field) == null
                && (usage.reassigned.contains(field.getName())
                        || usage.edited.contains(field.getName()));
    }

    /** Whether {@code method} changes such a field, and is no setter. */
    public static boolean manages(Method method) {
        Usage usage = OF.get(method.getDeclaringClass());
        Set<String> changed =
                usage.changedBy.getOrDefault(
                        method.getName() + Type.getMethodDescriptor(method), Set.of());
        return !usage.setters.containsValue(method)
                && usage.fields.stream()
                        .anyMatch(field -> changed.contains(field.getName()) && isManaged(field));
    }

    /**
     * The fields that it assigns, each with the number of the parameter that goes into it, or -1.
     */
    public static Map<String, Integer> initialisedBy(Constructor<?> constructor) {
        Usage usage = OF.get(constructor.getDeclaringClass());
        return usage.initialised.getOrDefault(Type.getConstructorDescriptor(constructor), Map.of());
    }

    /** Null if there is none. */
    public static Method setterOf(Field field) {
        return OF.get(field.getDeclaringClass()).setters.get(field.getName());
    }

    private void findSetter(Field field) {
        String name =
                "set"
                        + Character.toUpperCase(field.getName().charAt(0))
                        + field.getName().substring(1);
        for (Method method : field.getDeclaringClass().getDeclaredMethods()) {
            if (method.getName().equals(name)
                    && List.of(method.getParameterTypes()).equals(List.of(field.getType()))) {
                method.setAccessible(true);
                setters.put(field.getName(), method);
            }
        }
    }

    private static boolean isPrivate(Field field) {
        return Modifier.isPrivate(field.getModifiers());
    }

    private void read(String owner, MethodNode method) {
        List<Integer> slots = new ArrayList<>(List.of(-1));
        Type[] parameters = Type.getArgumentTypes(method.desc);
        for (int at = 0; at < parameters.length; at++) {
            slots.addAll(parameters[at].getSize() == 2 ? List.of(at, at) : List.of(at));
        }
        boolean isConstructor = method.name.equals("<init>");
        boolean isGetter =
                parameters.length == 0
                        && method.desc.matches("\\(\\)([^V]|Ljava/(lang|math|time)/.*)");
        Set<String> got = new HashSet<>();
        Set<String> changed =
                changedBy.computeIfAbsent(method.name + method.desc, any -> new HashSet<>());
        int parameter = -1;
        for (AbstractInsnNode step : method.instructions) {
            if (step instanceof VarInsnNode load && load.var > 0 && load.var < slots.size()) {
                parameter = slots.get(load.var);
            } else if (step instanceof FieldInsnNode access && access.owner.equals(owner)) {
                if (access.getOpcode() == Opcodes.PUTFIELD) {
                    if (isConstructor) {
                        initialised
                                .computeIfAbsent(method.desc, any -> new HashMap<>())
                                .put(access.name, parameter);
                    } else if (method.name.matches("hashCode|toString")) {
                        cached.add(access.name);
                    } else if (isGetter
                            && method.name.matches("(?i)(get|is)?" + Pattern.quote(access.name))) {
                        filledByGetter.add(access.name);
                    } else {
                        reassigned.add(access.name);
                        changed.add(access.name);
                    }
                    given.addAll(parameter < 0 ? List.of() : List.of(access.name));
                    parameter = -1;
                } else if (access.getOpcode() == Opcodes.GETFIELD) {
                    got.add(access.name);
                    if (access.getNext().getOpcode() == Opcodes.ARETURN) {
                        returned.add(access.name);
                    }
                }
            } else if (!isConstructor && changesContents(step)) {
                edited.addAll(got);
                changed.addAll(got);
            }
        }
    }

    private static boolean changesContents(AbstractInsnNode step) {
        return step.getOpcode() >= Opcodes.IASTORE && step.getOpcode() <= Opcodes.SASTORE
                || step instanceof MethodInsnNode call
                        && call.name.matches(
                                "(add|put|set|remove|clear|merge|compute|offer|poll|push|pop|incr).*");
    }
}
