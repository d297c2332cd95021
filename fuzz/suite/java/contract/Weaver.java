package truecopy.contract;

import java.util.HashMap;
import java.util.Map;
import org.apache.flink.shaded.asm9.org.objectweb.asm.ClassReader;
import org.apache.flink.shaded.asm9.org.objectweb.asm.ClassVisitor;
import org.apache.flink.shaded.asm9.org.objectweb.asm.ClassWriter;
import org.apache.flink.shaded.asm9.org.objectweb.asm.Label;
import org.apache.flink.shaded.asm9.org.objectweb.asm.MethodVisitor;
import org.apache.flink.shaded.asm9.org.objectweb.asm.Opcodes;

/**
 * Puts a scheduling point before each access to a field, and each call on one of Flink's views. The job's own code gets
 * one before every call and every access to an array too, since what it shares may be an object of the JDK.
 */
public final class Weaver extends ClassVisitor {
    private static final String HOOKS = Weaver.class.getPackageName().replace('.', '/') + "/Turns$Hooks";
    private static final int VERSION_AT = 7;

    private final boolean isJob;
    private final Map<String, Integer> pointsOnLine = new HashMap<>();
    private String owner;

    private Weaver(ClassWriter writer, boolean isJob) {
        super(Opcodes.ASM9, writer);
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
            reader(file).accept(new Weaver(writer, isJob), 0);
            byte[] woven = writer.toByteArray();
            woven[VERSION_AT] = file[VERSION_AT];
            return woven;
        } catch (IndexOutOfBoundsException | IllegalArgumentException tooLargeOrDamaged) {
            // The first then runs as one step, and the JVM names the second.
            return file;
        }
    }

    @Override
    public void visit(int version, int access, String name, String signature, String parent, String[] interfaces) {
        owner = name.replace('/', '.');
        super.visit(version, access, name, signature, parent, interfaces);
    }

    @Override
    public MethodVisitor visitMethod(int access, String name, String descriptor, String signature, String[] thrown) {
        return new Points(super.visitMethod(access, name, descriptor, signature, thrown), name);
    }

    private final class Points extends MethodVisitor {
        private final String method;
        private int line;
        private int newDateFormats;

        Points(MethodVisitor next, String method) {
            super(Opcodes.ASM9, next);
            this.method = method;
        }

        private void point(String action) {
            if (!method.equals("<clinit>")) {
                String place = owner + "." + method + ":" + line;
                super.visitLdcInsn(place + "#" + pointsOnLine.merge(place, 1, Integer::sum) + ", before it " + action);
                hook("point", "(Ljava/lang/String;)V");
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
            point((opcode == Opcodes.GETFIELD || opcode == Opcodes.GETSTATIC ? "reads " : "writes ") + name);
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
        public void visitTypeInsn(int opcode, String type) {
            newDateFormats += opcode == Opcodes.NEW && type.equals("java/text/SimpleDateFormat") ? 1 : 0;
            super.visitTypeInsn(opcode, type);
        }

        @Override
        public void visitMethodInsn(int opcode, String type, String name, String descriptor, boolean isInterface) {
            if (type.matches("java/lang/(System|Runtime)") && name.matches("exit|halt")) {
                hook("exit", opcode == Opcodes.INVOKESTATIC ? "(I)V" : "(Ljava/lang/Runtime;I)V");
                return;
            }
            if (isJob && !name.equals("<init>") || type.startsWith("org/apache/flink/core/memory/Data")) {
                point("calls " + name);
            }
            super.visitMethodInsn(opcode, type, name, descriptor, isInterface);
            if (newDateFormats > 0 && type.equals("java/text/SimpleDateFormat") && name.equals("<init>")) {
                newDateFormats--;
                super.visitInsn(Opcodes.DUP);
                hook("watch", "(Ljava/text/SimpleDateFormat;)V");
            }
        }
    }
}
