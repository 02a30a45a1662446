package papilio.spark;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import scala.Tuple2;

/** The shuffles of a transform: every block sends an equal piece to every block. */
final class Exchange implements Serializable {
    private static final long serialVersionUID = 1;

    private final int blockCount;
    private final int blockBytes;
    private final int elementBytes;

    Exchange(int blockCount, int blockBytes, int elementBytes) {
        this.blockCount = blockCount;
        this.blockBytes = blockBytes;
        this.elementBytes = elementBytes;
    }

    /** The same blocks, failing on one of the wrong number or size. */
    JavaPairRDD<Integer, byte[]> checked(JavaPairRDD<Integer, byte[]> blocks) {
        return blocks.mapToPair(block -> {
            Integer index = block._1();
            if (index == null || index < 0 || index >= blockCount) {
                throw new IllegalArgumentException("there is no block " + index + " among " + blockCount);
            }
            if (block._2() == null || block._2().length != blockBytes) {
                String size = block._2() == null ? "no" : Integer.toString(block._2().length);
                throw new IllegalArgumentException("block " + index + " has " + size + " bytes, not " + blockBytes);
            }
            return block;
        });
    }

    /** Block t receives elements t, t + B, ... of each block in turn. This makes contiguous blocks cyclic. */
    JavaPairRDD<Integer, byte[]> deal(JavaPairRDD<Integer, byte[]> blocks) {
        return swapPieces(blocks.mapValues(block -> transpose(block, blockCount)));
    }

    /** Undoes {@link #deal}. */
    JavaPairRDD<Integer, byte[]> collect(JavaPairRDD<Integer, byte[]> blocks) {
        return swapPieces(blocks).mapValues(block -> transpose(block, pieceBytes() / elementBytes));
    }

    /** Piece t of block b becomes piece b of block t, which is alone in partition t. */
    private JavaPairRDD<Integer, byte[]> swapPieces(JavaPairRDD<Integer, byte[]> blocks) {
        return blocks.flatMapToPair(this::cut)
                .partitionBy(new HashPartitioner(blockCount))
                .mapPartitionsToPair(this::join, true);
    }

    private Iterator<Tuple2<Integer, Tuple2<Integer, byte[]>>> cut(Tuple2<Integer, byte[]> block) {
        List<Tuple2<Integer, Tuple2<Integer, byte[]>>> pieces = new ArrayList<>();
        for (int target = 0; target < blockCount; target++) {
            byte[] piece = Arrays.copyOfRange(block._2(), target * pieceBytes(), (target + 1) * pieceBytes());
            pieces.add(new Tuple2<>(target, new Tuple2<>(block._1(), piece)));
        }
        return pieces.iterator();
    }

    private Iterator<Tuple2<Integer, byte[]>> join(Iterator<Tuple2<Integer, Tuple2<Integer, byte[]>>> pieces) {
        byte[] block = new byte[blockBytes];
        boolean[] arrived = new boolean[blockCount];
        Integer target = null;
        while (pieces.hasNext()) {
            Tuple2<Integer, Tuple2<Integer, byte[]>> piece = pieces.next();
            int source = piece._2()._1();
            if (arrived[source]) {
                throw new IllegalArgumentException("block " + source + " is given twice");
            }
            arrived[source] = true;
            target = piece._1();
            System.arraycopy(piece._2()._2(), 0, block, source * pieceBytes(), pieceBytes());
        }
        for (int source = 0; source < blockCount; source++) {
            if (!arrived[source]) {
                throw new IllegalArgumentException("block " + source + " of " + blockCount + " is missing");
            }
        }
        return Collections.singleton(new Tuple2<>(target, block)).iterator();
    }

    private byte[] transpose(byte[] matrix, int rowLength) {
        int rows = blockBytes / elementBytes / rowLength;
        byte[] result = new byte[blockBytes];
        for (int row = 0; row < rows; row++) {
            for (int column = 0; column < rowLength; column++) {
                int from = row * rowLength + column;
                int to = column * rows + row;
                System.arraycopy(matrix, from * elementBytes, result, to * elementBytes, elementBytes);
            }
        }
        return result;
    }

    private int pieceBytes() {
        return blockBytes / blockCount;
    }
}
