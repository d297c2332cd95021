package truecopy.contract;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;

/**
 * Two threads, of which one runs at a time. Every order that this gives could occur in a job, so it
 * raises no false alarm. A thread that waits for a real lock loses its turn, and stops at its next
 * point once it has the lock.
 */
public final class Turns {
    /**
     * The running thread stops before its {@code nth} visit to {@code site}, counted from the
     * switch before.
     */
    public record Switch(String site, int nth) {}

    public record Step(int thread, String text) {}

    /** A thread that spins for the other would never reach a switch. */
    private static final int LONGEST_TURN = 200_000;

    private static final long POLL_NANOS = 200_000;
    private static final long DEADLOCK_NANOS = 2_000_000_000L;

    final List<Step> steps = Collections.synchronizedList(new ArrayList<>());

    /** Set if both threads stood before a call on one object that cannot take two. */
    volatile String clash;

    private final List<Switch> schedule;
    private final Player[] players = new Player[2];
    private volatile Player running;
    private int switches;
    private int visits;
    private int pointsInTurn;

    Turns(List<Switch> schedule) {
        this.schedule = schedule;
    }

    /** What woven code calls. */
    public static final class Hooks {
        private Hooks() {}

        public static void point(String site) {
            if (Thread.currentThread() instanceof Player player) {
                player.reach(site);
            }
        }

        public static void exit(int status) {
            throw new Exit(status);
        }

        public static void exit(Runtime runtime, int status) {
            throw new Exit(status);
        }

        /** The next point is before a call of {@code method} on {@code receiver}. */
        public static void approach(Object receiver, String method) {
            if (Thread.currentThread() instanceof Player player) {
                player.approaching = new Unguarded(receiver, method);
            }
        }
    }

    /** Thrown in place of ending the process. */
    static final class Exit extends Error {
        private static final long serialVersionUID = 1;

        Exit(int status) {
            super("it would end the JVM, with status " + status);
        }
    }

    final class Player extends Thread {
        private final int number;
        private final Consumer<Player> work;

        /** Hears of each point. */
        Consumer<String> listener = site -> {};

        private volatile Unguarded approaching;
        private int points;
        private volatile boolean isAwaitingTurn = true;
        private volatile boolean isBlocked;
        private volatile boolean isBlockedByOther;
        private volatile boolean hasEnded;

        Player(int number, Consumer<Player> work) {
            this.number = number;
            this.work = work;
            setDaemon(true);
        }

        void note(String text) {
            steps.add(new Step(number, text));
            points = 0;
        }

        private Player other() {
            return players[1 - number];
        }

        @Override
        public void run() {
            awaitTurn();
            try {
                work.accept(this);
            } finally {
                hasEnded = true;
                handOver();
            }
        }

        private void reach(String site) {
            if (running != this || isBlocked) {
                awaitTurn();
                note("  resumes");
            }
            Player other = other();
            other.settle();
            points++;
            compareCalls(other);
            listener.accept(site);
            Switch next = switches < schedule.size() ? schedule.get(switches) : null;
            boolean isDue = next != null && next.site().equals(site) && ++visits == next.nth();
            if (isDue) {
                switches++;
                visits = 0;
            }
            if ((isDue || ++pointsInTurn % LONGEST_TURN == 0)
                    && !other.hasEnded
                    && !other.isBlocked
                    && mayStop()) {
                note("  interrupted at point " + points);
                isAwaitingTurn = true;
                handOver();
                awaitTurn();
                note("  resumes");
            }
            approaching = null;
        }

        private void compareCalls(Player other) {
            Unguarded ours = approaching;
            Unguarded theirs = other.isAwaitingTurn ? other.approaching : null;
            if (clash == null && ours != null && ours.clashesWith(theirs)) {
                String words = "both threads can be inside one %s at once, in %s and %s";
                clash = words.formatted(ours.className(), theirs.method(), ours.method());
                note("FAILS: the same object");
            }
        }

        /**
         * The other thread would wait for a class that this one is initialising, and the JVM does
         * not show that.
         */
        private boolean mayStop() {
            return StackWalker.getInstance()
                    .walk(all -> all.noneMatch(it -> it.getMethodName().equals("<clinit>")));
        }

        private void handOver() {
            pointsInTurn = 0;
            running = other();
            LockSupport.unpark(running);
        }

        private void awaitTurn() {
            isAwaitingTurn = true;
            isBlocked = false;
            for (int stalls = 0; running != this; ) {
                LockSupport.parkNanos(POLL_NANOS);
                stalls = other().isStalled() ? stalls + 1 : 0;
                if (stalls == 3 && running != this) {
                    other().isBlockedByOther = other().lockOwner() == getId();
                    other().isBlocked = true;
                    other().note("  waits");
                    running = this;
                }
            }
            isAwaitingTurn = false;
        }

        private boolean isStalled() {
            State state = getState();
            return !isAwaitingTurn && !hasEnded && state != State.RUNNABLE && state != State.NEW;
        }

        private long lockOwner() {
            ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(getId());
            return info == null ? -1 : info.getLockOwnerId();
        }

        /**
         * If its lock has been released, lets this thread take it, so that chance does not say who
         * is next.
         */
        private void settle() {
            long start = isBlocked ? System.nanoTime() : 0;
            while (isBlocked && isBlockedByOther && !hasEnded && lockOwner() != other().getId()) {
                // Any other may wait for more than the lock, such as a signal or the last reader.
                Object blocker = LockSupport.getBlocker(this);
                boolean isSure =
                        blocker == null
                                ? getState() != State.WAITING
                                : blocker.getClass().getEnclosingClass() == ReentrantLock.class;
                isBlockedByOther = System.nanoTime() - start < (isSure ? 500 : 10) * POLL_NANOS;
                Thread.yield();
            }
        }
    }

    /** False if the threads are left waiting for good. */
    boolean play(List<Consumer<Player>> works) throws InterruptedException {
        for (int number = 0; number < players.length; number++) {
            players[number] = new Player(number, works.get(number));
        }
        running = players[0];
        List.of(players).forEach(Thread::start);
        long lastLife = System.nanoTime();
        for (Player player : players) {
            for (player.join(10); player.isAlive(); player.join(10)) {
                boolean isStuck =
                        List.of(players).stream().allMatch(it -> it.hasEnded || it.isStalled());
                boolean maySleep =
                        List.of(players).stream()
                                .anyMatch(it -> it.getState() == Thread.State.TIMED_WAITING);
                if (!isStuck || maySleep) {
                    lastLife = System.nanoTime();
                } else if (System.nanoTime() - lastLife > DEADLOCK_NANOS) {
                    return false;
                }
            }
        }
        return true;
    }

    /** How many switches of the schedule were reached. */
    int switches() {
        return switches;
    }
}
