import HubCore
import Signals
import Templates

// Triggers on discovered remotes and tag readers.
extension Reader {
    /// A device goes by its identifier or its name, as `hubd devices` shows them.
    func deviceTrigger(_ trigger: Trigger, _ config: Config) -> Arming {
        let (device, type, subtype) = (
            config.value("device_id", .text), config.value("type", .text), config.value("subtype", .text)
        )
        _ = (config.raw("domain"), config.raw("discovery_id"), config.raw("metadata"))
        if device.utf8.count == 32, device.allSatisfy(\.isHexDigit) {
            config.note(
                "device_id", "only Home Assistant knows this id", fix: "Write the device's name, from `hubd devices`")
        }
        let channel = Channel<DeviceTriggered>()
        hub.signals.on(DeviceTriggered.self, about: "+") {
            if [$0.deviceID, $0.device].contains(device), $0.type == type, $0.subtype == subtype { channel.tell($0) }
        }
        return { watch in
            channel.listen(for: watch) { press in
                watch.fire(
                    Firing(trigger: trigger, detail: "\(press.device): \(type) \(subtype)") {
                        ["device_id": .string(press.deviceID)]
                    })
            }
        }
    }

    func tagScan(_ trigger: Trigger, _ config: Config) -> Arming {
        config.require("tag_id", example: "04-A3-5F-12")
        let (tags, readers) = (words(config, "tag_id") ?? [], words(config, "device_id"))
        let channel = Channel<TagScanned>()
        hub.signals.on(TagScanned.self, about: "+") { scan, reader in
            guard tags.contains(scan.tagID),
                readers?.contains(where: { $0 == scan.deviceID || $0.slug == String(reader) }) != false
            else { return }
            channel.tell(scan)
        }
        return { watch in
            channel.listen(for: watch) { scan in
                let data: Value = ["tag_id": .string(scan.tagID), "device_id": .string(scan.deviceID)]
                watch.fire(
                    Firing(trigger: trigger, detail: "a tag") {
                        ["event": ["event_type": "tag_scanned", "data": data]]
                    })
            }
        }
    }
}
