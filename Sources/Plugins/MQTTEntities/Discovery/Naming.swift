import HubCore

/// What Home Assistant would call an entity.
struct Naming {
    /// The part of the name that follows the device's.
    private let own: String
    /// In Home Assistant, an entity without a unique id belongs to no device.
    private let startsWithDevice: Bool

    init(_ settings: Settings, platform: any Platform.Type) {
        let name = settings.isNull("name") ? nil : settings.optional("name", .anyText) ?? platform.usualName(settings)
        startsWithDevice = settings.optional("unique_id", .anyText) != nil
        let child = settings.section("device").section("child_device").optional("name", .anyText)
        own = Self.joined(startsWithDevice ? child : nil, name)
    }

    func title(on device: Device?) -> String? {
        let name = fullName(on: device)
        return name.isEmpty ? nil : name.abridged(to: 200).printable
    }

    /// The texts that the entity's id could be made of, the best first.
    func wishes(_ settings: Settings, on device: Device?) -> [String] {
        let name = fullName(on: device)
        return [
            settings.optional("default_entity_id", .anyText).map { String($0.drop { $0 != "." }.dropFirst()) },
            name.isEmpty ? nil : "\(startsWithDevice ? device?.area ?? "" : "") \(name)",
            settings.optional("unique_id", .anyText).map { "mqtt \($0)" },
        ].compactMap(\.self)
    }

    private func fullName(on device: Device?) -> String { Self.joined(startsWithDevice ? device?.name : nil, own) }

    private static func joined(_ first: String?, _ second: String?) -> String {
        guard let first, !first.isEmpty else { return second ?? "" }
        guard let second, !second.isEmpty else { return first }
        return first + " " + second
    }
}
