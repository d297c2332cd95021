package truecopy.contract;

import org.apache.flink.shaded.asm9.org.objectweb.asm.ClassReader;
import org.apache.flink.shaded.asm9.org.objectweb.asm.ClassVisitor;
import org.apache.flink.shaded.asm9.org.objectweb.asm.ClassWriter;
import org.apache.flink.shaded.asm9.org.objectweb.asm.Label;
import org.apache.flink.shaded.asm9.org.objectweb.asm.MethodVisitor;
import org.apache.flink.shaded.asm9.org.objectweb.asm.Opcodes;
import org.apache.flink.shaded.asm9.org.objectweb.asm.Type;
import org.apache.flink.shaded.asm9.org.objectweb.asm.tree.ClassNode;
import org.apache.flink.shaded.asm9.org.objectweb.asm.tree.MethodNode;

import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;

/**
 * Puts a scheduling point before each access to a field, and each call on one of Flink's views. The
 * job's own code gets one before every call and every access to an array too, since what it shares
 * may be an object of the JDK.
 */
public final class Weaver extends ClassVisitor {
    private static final String HOOKS =
            Weaver.class.getPackageName().replace('.', '/') + "/Turns$Hooks";
    private static final int VERSION_AT = 7;

    private final boolean isJob;
    private final Map<String, Integer> pointsOnLine = new HashMap<>();
    private final Iterator<MethodNode> methods;
    private String owner;

    private Weaver(ClassWriter writer, ClassNode original, boolean isJob) {
        super(Opcodes.ASM9, writer);
        methods = original.methods.iterator();
        this.isJob = isJob;
    }

    /** Flink's ASM refuses the files of a later Java by their number alone. */
    public static ClassReader reader(byte[] file) {
        byte[] older = file.clone();
        older[VERSION_AT] = (byte) Math.min(file[VERSION_AT] & 0xff, Opcodes.V17);
        return new ClassReader(older);
    }

    static byte[] weave(byte[] file, boolean isJob) {
        try {
            ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
            ClassNode original = new ClassNode();
            reader(file).accept(original, 0);
            original.accept(new Weaver(writer, original, isJob));
            byte[] woven = writer.toByteArray();
            woven[VERSION_AT] = file[VERSION_AT];
            return woven;
        } catch (IndexOutOfBoundsException | IllegalArgumentException tooLargeOrDamaged) {
            // The first then runs as one step, and the JVM names the second.
            return file;
        }
    }

    @Override
    public void visit(
            int version,
            int access,
            String name,
            String signature,
            String parent,
            String[] interfaces) {
        owner = name.replace('/', '.');
        super.visit(version, access, name, signature, parent, interfaces);
    }

    @Override
    public MethodVisitor visitMethod(
            int access, String name, String descriptor, String signature, String[] thrown) {
        return new Points(
                super.visitMethod(access, name, descriptor, signature, thrown),
                name,
                methods.next().maxLocals);
    }

    private final class Points extends MethodVisitor {
        private final String method;
        private final int firstFreeLocal;
        private int line;

        Points(MethodVisitor next, String method, int firstFreeLocal) {
            super(Opcodes.ASM9, next);
            this.method = method;
            this.firstFreeLocal = firstFreeLocal;
        }

        private void point(String action) {
            if (!method.equals("<clinit>")) {
                String place = owner + "." + method + ":" + line;
                super.visitLdcInsn(
                        place
                                + "#"
                                + pointsOnLine.merge(place, 1, Integer::sum)
                                + ", before it "
                                + action);
                hook("point", "(Ljava/lang/String;)V");
            }
        }

        /** It lies under the arguments, which wait in locals that the method does not use. */
        private void showReceiver(String call, Type[] arguments) {
            for (int at = arguments.length - 1; at >= 0; at--) {
                super.visitVarInsn(
                        arguments[at].getOpcode(Opcodes.ISTORE), firstFreeLocal + 2 * at);
            }
            super.visitInsn(Opcodes.DUP);
            super.visitLdcInsn(call);
            hook("approach", "(Ljava/lang/Object;Ljava/lang/String;)V");
            for (int at = 0; at < arguments.length; at++) {
                super.visitVarInsn(arguments[at].getOpcode(Opcodes.ILOAD), firstFreeLocal + 2 * at);
            }
        }

        private void hook(String name, String descriptor) {
            super.visitMethodInsn(Opcodes.INVOKESTATIC, HOOKS, name, descriptor, false);
        }

        @Override
        public void visitLineNumber(int number, Label start) {
            line = number;
            super.visitLineNumber(number, start);
        }

        @Override
        public void visitFieldInsn(int opcode, String type, String name, String descriptor) {
            point(
                    (opcode == Opcodes.GETFIELD || opcode == Opcodes.GETSTATIC
                                    ? "reads "
                                    : "writes ")
                            + name);
            super.visitFieldInsn(opcode, type, name, descriptor);
        }

        @Override
        public void visitInsn(int opcode) {
            if (isJob && opcode >= Opcodes.IALOAD && opcode <= Opcodes.SALOAD) {
                point("reads an array");
            } else if (isJob && opcode >= Opcodes.IASTORE && opcode <= Opcodes.SASTORE) {
                point("writes an array");
            } else if (opcode == Opcodes.MONITORENTER) {
                point("takes a lock");
            }
            super.visitInsn(opcode);
        }

        @Override
        public void visitMethodInsn(
                int opcode, String type, String name, String descriptor, boolean isInterface) {
            if (type.matches("java/lang/(System|Runtime)") && name.matches("exit|halt")) {
                hook("exit", opcode == Opcodes.INVOKESTATIC ? "(I)V" : "(Ljava/lang/Runtime;I)V");
                return;
            }
            boolean hasReceiver =
                    opcode == Opcodes.INVOKEVIRTUAL || opcode == Opcodes.INVOKEINTERFACE;
            if (isJob
                    && hasReceiver
                    && type.matches(Unguarded.OWNERS)
                    && !method.equals("<clinit>")) {
                showReceiver(name, Type.getArgumentTypes(descriptor));
            }
            if (isJob && !name.equals("<init>")
                    || type.startsWith("org/apache/flink/core/memory/Data")) {
                point("calls " + name);
            }
            super.visitMethodInsn(opcode, type, name, descriptor, isInterface);
        }
    }
}
