package truecopy.survey;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.typeutils.runtime.kryo.KryoSerializer;

import truecopy.contract.Subject;

import java.lang.reflect.Modifier;
import java.util.List;

/** Why Flink falls back to Kryo, for a class or for its fields. */
final class Choice {
    /** Each of Flink's lines ends with this advice. */
    private static final String ADVICE = "\\s*Please read the Flink documentation.*";

    private Choice() {}

    /** {@code logged} is what Flink's type extraction has said. */
    static List<String> explain(
            Subject subject, TypeSerializer<?> serializer, List<String> logged) {
        List<String> reasons =
                logged.stream()
                        .map(line -> "Flink says: " + line.replaceAll(ADVICE, ""))
                        .distinct()
                        .toList();
        if (reasons.isEmpty()
                && serializer instanceof KryoSerializer
                && subject.type instanceof Class<?> type) {
            if (type.isInterface() || Modifier.isAbstract(type.getModifiers())) {
                return List.of(
                        "Flink takes Kryo, since "
                                + type.getName()
                                + " is abstract and has no type information.");
            }
        }
        return reasons;
    }
}
