package truecopy.survey;

import org.apache.flink.shaded.asm9.org.objectweb.asm.Opcodes;
import org.apache.flink.shaded.asm9.org.objectweb.asm.tree.AbstractInsnNode;
import org.apache.flink.shaded.asm9.org.objectweb.asm.tree.ClassNode;
import org.apache.flink.shaded.asm9.org.objectweb.asm.tree.IntInsnNode;
import org.apache.flink.shaded.asm9.org.objectweb.asm.tree.LdcInsnNode;

import truecopy.contract.Loader;
import truecopy.contract.Usage;
import truecopy.contract.Weaver;

import java.lang.reflect.Modifier;
import java.util.List;
import java.util.stream.Stream;

/** What the job's code mentions: the size of a buffer or a chunk, or what stands in for a null. */
record Constants(List<Long> numbers, List<String> texts) {
    private static final int MOST = 8;
    private static final int LONGEST_TEXT = 12;

    /** Those of the serializer come first. */
    static Constants of(Class<?> serializer, List<Class<?>> values) {
        List<Object> all =
                Stream.concat(Stream.of(serializer), values.stream())
                        .flatMap(Constants::lineOf)
                        .distinct()
                        .flatMap(Constants::in)
                        .distinct()
                        .toList();
        Stream<Long> numbers =
                all.stream()
                        .filter(it -> it instanceof Integer || it instanceof Long)
                        .map(it -> ((Number) it).longValue());
        Stream<String> texts =
                all.stream().filter(String.class::isInstance).map(String.class::cast);
        return new Constants(
                numbers.distinct().limit(MOST).toList(),
                texts.filter(
                                it ->
                                        it.length() <= LONGEST_TEXT
                                                && it.chars()
                                                        .allMatch(
                                                                unit ->
                                                                        unit
                                                                                < Character
                                                                                        .MIN_SURROGATE))
                        .limit(MOST)
                        .toList());
    }

    /** Whether one case may leave something behind for the next. */
    static boolean hasStatics(Class<?> serializer) {
        return lineOf(serializer)
                .flatMap(type -> Stream.of(type.getDeclaredFields()))
                .filter(field -> Modifier.isStatic(field.getModifiers()))
                .anyMatch(
                        field ->
                                !Modifier.isFinal(field.getModifiers())
                                        || !field.getType().isPrimitive()
                                                && field.getType() != String.class);
    }

    /** The class and those above it, as far as they are the job's. */
    private static Stream<Class<?>> lineOf(Class<?> type) {
        return Stream.iterate(
                type,
                it -> !Usage.isOfJdk(it) && !it.isArray() && Loader.isOfJob(it.getName()),
                Class::getSuperclass);
    }

    private static Stream<Object> in(Class<?> type) {
        ClassNode node = new ClassNode();
        Stream.ofNullable(Loader.bytesOf(type.getClassLoader(), type.getName()))
                .forEach(file -> Weaver.reader(file).accept(node, 0));
        return node.methods.stream()
                .filter(method -> !method.name.matches("hashCode|toString") && !type.isEnum())
                .flatMap(method -> Stream.of(method.instructions.toArray()))
                .flatMap(step -> Stream.ofNullable(constant(step)));
    }

    private static Object constant(AbstractInsnNode step) {
        if (step instanceof IntInsnNode push && push.getOpcode() != Opcodes.NEWARRAY) {
            return push.operand;
        }
        return step instanceof LdcInsnNode load ? load.cst : null;
    }
}
