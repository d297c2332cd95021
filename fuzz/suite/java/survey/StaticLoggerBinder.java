package org.slf4j.impl;

import org.slf4j.ILoggerFactory;
import org.slf4j.Logger;
import org.slf4j.helpers.MessageFormatter;
import org.slf4j.helpers.NOPLogger;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * SLF4J looks for this name. Only Flink's log says why a class is no POJO, so that is kept, and the
 * rest dropped.
 */
public final class StaticLoggerBinder {
    private static final List<String> LINES = new ArrayList<>();

    private StaticLoggerBinder() {}

    public static StaticLoggerBinder getSingleton() {
        return new StaticLoggerBinder();
    }

    public static synchronized List<String> takeLines() {
        List<String> lines = List.copyOf(LINES);
        LINES.clear();
        return lines;
    }

    private static synchronized void keep(String pattern, Object[] arguments) {
        LINES.add(MessageFormatter.arrayFormat(pattern, arguments).getMessage());
    }

    public ILoggerFactory getLoggerFactory() {
        InvocationHandler keeper =
                (proxy, method, arguments) -> {
                    if (method.getName().equals("info") && arguments[0] instanceof String pattern) {
                        Object[] rest = Arrays.copyOfRange(arguments, 1, arguments.length);
                        keep(
                                pattern,
                                rest.length == 1 && rest[0] instanceof Object[] many ? many : rest);
                    }
                    return method.getName().equals("isInfoEnabled")
                            ? true
                            : method.invoke(NOPLogger.NOP_LOGGER, arguments);
                };
        Class<?>[] logger = {Logger.class};
        return name ->
                name.endsWith(".TypeExtractor")
                        ? (Logger)
                                Proxy.newProxyInstance(
                                        Logger.class.getClassLoader(), logger, keeper)
                        : NOPLogger.NOP_LOGGER;
    }

    public String getLoggerFactoryClassStr() {
        return getClass().getName();
    }
}
