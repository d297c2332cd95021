package truecopy.contract;

import java.nio.charset.CharsetDecoder;
import java.nio.charset.CharsetEncoder;
import java.security.MessageDigest;
import java.text.Format;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.WeakHashMap;

import javax.crypto.Cipher;
import javax.crypto.Mac;

/**
 * A call on an object of the JDK that is not made for two threads. The JDK has no points, so such a
 * call is one step. But if one thread is about to make it and nothing keeps the other from doing so
 * too, both can be inside at once.
 */
record Unguarded(Object receiver, String method) {
    static final String OWNERS =
            "java/util/[A-Z]\\w*|java/(security|text|nio/charset)/\\w+|javax/crypto/\\w+";

    private static final List<Class<?>> CLASSES =
            List.of(
                    MessageDigest.class,
                    CharsetEncoder.class,
                    CharsetDecoder.class,
                    Cipher.class,
                    Mac.class,
                    Format.class,
                    HashMap.class,
                    TreeMap.class,
                    IdentityHashMap.class,
                    WeakHashMap.class,
                    HashSet.class,
                    TreeSet.class,
                    ArrayList.class,
                    LinkedList.class,
                    ArrayDeque.class);
    private static final String CHANGES =
            "(put|add|remove|clear|compute|merge|offer|poll|push|pop|digest|update|reset|"
                    + "encode|decode|doFinal|init|format|parse).*";

    boolean clashesWith(Unguarded other) {
        return other != null
                && receiver == other.receiver
                && (method.matches(CHANGES) || other.method.matches(CHANGES))
                && CLASSES.stream().anyMatch(type -> type.isInstance(receiver));
    }

    String className() {
        if (receiver.getClass().getName().startsWith("java.text.")) {
            return receiver.getClass().getSimpleName();
        }
        return CLASSES.stream()
                .filter(type -> type.isInstance(receiver))
                .findFirst()
                .orElseThrow()
                .getSimpleName();
    }
}
