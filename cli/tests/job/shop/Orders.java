package shop;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.ArrayList;

/** A sound serializer, in parts that the others replace. */
@SuppressWarnings("serial")
public abstract class Orders extends Plain<Order> {
    void writeId(long id, DataOutputView out) throws IOException {
        out.writeLong(id);
    }

    long readId(DataInputView in) throws IOException {
        return in.readLong();
    }

    void writeName(String name, DataOutputView out) throws IOException {
        byte[] bytes = name.getBytes(UTF_8);
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    String readName(DataInputView in) throws IOException {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        return new String(bytes, UTF_8);
    }

    void writeSize(int size, DataOutputView out) throws IOException {
        out.writeInt(size);
    }

    int readSize(DataInputView in) throws IOException {
        return in.readInt();
    }

    @Override
    public void serialize(Order order, DataOutputView out) throws IOException {
        writeId(order.id, out);
        writeName(order.name, out);
        writeSize(order.counts.size(), out);
        for (byte count : order.counts) {
            out.writeByte(count);
        }
    }

    Order readInto(Order order, DataInputView in) throws IOException {
        order.id = readId(in);
        order.name = readName(in);
        for (int left = readSize(in); left > 0; left--) {
            order.counts.add(in.readByte());
        }
        return order;
    }

    @Override
    public Order deserialize(DataInputView in) throws IOException {
        return readInto(new Order(), in);
    }

    @Override
    public Order copy(Order from) {
        Order copy = new Order();
        copy.id = from.id;
        copy.name = from.name;
        copy.counts = new ArrayList<>(from.counts);
        return copy;
    }
}
