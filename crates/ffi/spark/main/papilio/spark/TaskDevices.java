package papilio.spark;

import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;
import papilio.Device;

/** The devices of an executor, which stay open for as long as it lives. */
final class TaskDevices {
    private static final Map<String, Device> OPEN = new ConcurrentHashMap<>();

    private TaskDevices() {}

    /** The device of the running task. */
    static Device get(String wanted) {
        ResourceInformation gpus = TaskContext.get().resourcesJMap().get("gpu");
        String assigned = gpus == null || gpus.addresses().length == 0 ? null : gpus.addresses()[0];
        return OPEN.computeIfAbsent(choose(wanted.trim().toLowerCase(Locale.ROOT), assigned), Device::open);
    }

    private static String choose(String wanted, String assignedGpu) {
        if (assignedGpu == null || wanted.equals("cpu") || wanted.contains(":")) {
            return wanted;
        }
        return (wanted.equals("auto") ? "cuda" : wanted) + ":" + assignedGpu;
    }
}
