package truecopy.contract;

import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;

import java.io.IOException;

/**
 * Flink's own does not grow for the bytes of another view, which is no fault of the serializer that
 * copies them.
 */
final class Output extends DataOutputSerializer {
    Output() {
        super(64);
    }

    @Override
    public void write(DataInputView source, int count) throws IOException {
        byte[] bytes = new byte[count];
        source.readFully(bytes);
        write(bytes);
    }
}
