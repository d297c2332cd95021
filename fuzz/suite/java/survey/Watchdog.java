package truecopy.survey;

import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

import truecopy.contract.Fault;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * Answers for a request that does not end, and says where it is. It counts processor time, so a
 * busy machine is safe.
 */
final class Watchdog {
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private record Request(long limitNanos) {}

    private final Thread worker = Thread.currentThread();
    private final Consumer<ObjectNode> send;
    private volatile Request current;

    Watchdog(Consumer<ObjectNode> send) {
        this.send = send;
        Thread thread = new Thread(this::watch);
        thread.setDaemon(true);
        thread.start();
    }

    void begin(int seconds) {
        current = new Request(TimeUnit.SECONDS.toNanos(seconds));
    }

    /** Blocks for good if the request has been answered already. */
    synchronized void end() {
        current = null;
    }

    private void watch() {
        Request watched = null;
        long spent = 0;
        for (long before = 0; ; LockSupport.parkNanos(TICK_NANOS)) {
            long now = processorNanos();
            boolean isIdle =
                    worker.getState() != Thread.State.RUNNABLE && now - before < TICK_NANOS / 10;
            spent =
                    current != watched
                            ? 0
                            : spent + (isIdle ? TICK_NANOS : Math.max(0, now - before));
            before = now;
            synchronized (this) {
                if (current == watched && watched != null && spent > watched.limitNanos()) {
                    giveUp(watched);
                }
                watched = current;
            }
        }
    }

    private static long processorNanos() {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        return Arrays.stream(threads.getAllThreadIds())
                .map(threads::getThreadCpuTime)
                .filter(it -> it > 0)
                .sum();
    }

    private void giveUp(Request request) {
        String place = Fault.placeOf(worker.getStackTrace());
        long seconds = TimeUnit.NANOSECONDS.toSeconds(request.limitNanos());
        // In a race the worker only waits.
        boolean isKnown = place != null && !place.matches("(Requests|Main)\\..*");
        String message =
                "it was still running after " + seconds + " s" + (isKnown ? ", in " + place : "");
        send.accept(Main.object().put("error", message).put("cause", "timeout"));
        Runtime.getRuntime().halt(1);
    }
}
