import HubCore

/// Notices the Shellies on the broker, and remembers what each has.
final class Shellies {
    let hub: Context
    let inventory: Inventory
    /// Each device's profile, by its MAC address, so that its entities are there before it speaks.
    private let profiles: StoredTexts
    /// The devices by the prefix of their topics, with those that have yet to show that they are Shellies.
    private var devices: [String: ShellyDevice] = [:]

    init(hub: Context) {
        self.hub = hub
        inventory = .shared(in: hub)
        profiles = hub.storage.texts("shellies")
        hub.onStart { [self] in restoreAll() }
        for filter in ["+/online", "+/+/online", "+/+/+/online"] { hub.broker.subscribe(filter, hear) }
        hub.onBrokerChange { [self] in
            for (_, device) in devices.sorted(by: \.key) {
                if hub.isBrokerConnected { device.ask() } else { device.lose() }
            }
        }
    }

    /// Takes a device's word of itself. One that has taken another's prefix replaces that. A device keeps to its own prefix,
    /// since any account could otherwise take over its entities by naming its MAC address.
    func admit(_ profile: ShellyProfile, from device: ShellyDevice) throws(Failure) {
        let text = profile.json.text
        guard profiles.bytes - (profiles[profile.mac]?.utf8.count ?? 0) + text.utf8.count <= DiscoveryLimit.shellyBytes
        else {
            throw Failure("the hub keeps \(DiscoveryLimit.shellyBytes >> 20) MiB about Shellies at most")
        }
        if let twin = devices.values.first(where: { $0 !== device && $0.profile?.mac == profile.mac }) {
            throw Failure(
                "it was on \(twin.prefix.printable). If you have changed its prefix, run `hubd devices forget \(profile.mac)`, and restart it"
            )
        }
        if let earlier = device.profile, earlier.mac != profile.mac { withdraw(earlier) }
        profiles.setSoon(text, as: profile.mac)
    }

    func link(for profile: ShellyProfile) -> Link {
        inventory.links[profile.section] ?? Link(section: profile.section, hub: hub)
    }

    func forget(_ device: ShellyDevice) {
        device.profile.map(withdraw)
        devices.removeValue(forKey: device.prefix)?.leave()
    }

    private func withdraw(_ profile: ShellyProfile) {
        profiles.setSoon(nil, as: profile.mac)
        inventory.removeLink(profile.section)
    }

    private func restoreAll() {
        profiles.forEach(preparing: { try? ShellyProfile(JSON(parsing: Array($1.utf8))) }, restore)
    }

    private func restore(_ mac: String, _ profile: ShellyProfile?) {
        guard let profile, let device = device(on: profile.prefix) else { return }
        device.show(profile)
        if hub.isBrokerConnected { device.ask() }
    }

    private func hear(_ message: Message) {
        let prefix = String(Substring(message.topic.utf8.dropLast("/online".utf8.count)))
        if message.text == "true" {
            device(on: prefix)?.ask()
        } else if message.text == "false" {
            devices[prefix]?.lose()
        }
    }

    /// Returns nil where the hub must not ask, since anyone on the broker can make up a prefix.
    private func device(on prefix: String) -> ShellyDevice? {
        if let known = devices[prefix] { return known }
        let topic = "\(prefix)/rpc"
        guard prefix.utf8.count <= 300, Topics.isPublishable(topic),
            !SharedParts.shared(in: hub).guards.isPrivate(topic),
            hub.claims.device(reachedBy: topic, payload: #"{"method":"Shelly.GetStatus"}"#) == nil
        else { return nil }
        guard devices.count < DiscoveryLimit.shellies else {
            inventory.refuse(topic, "the hub takes \(DiscoveryLimit.shellies) Shellies at most")
            return nil
        }
        devices[prefix] = ShellyDevice(prefix: prefix, among: self)
        return devices[prefix]
    }
}
