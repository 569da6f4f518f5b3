/// How plugins find each other without importing each other: one provides a value of some type, and others look it up.
///
///     // In one plugin's init:
///     hub.services.provide(Tariff(perKilowattHour: 0.31))
///     // In another's:
///     hub.onceAllDeclared { tariff = hub.services.all(Tariff.self).first }
public struct ServiceDirectory {
    unowned let runtime: Hub

    /// Offers a service. Call this in `init`, so that every plugin finds it in ``Context/onceAllDeclared(_:)``.
    public func provide<Service>(_ service: Service) {
        runtime.services[ObjectIdentifier(Service.self), default: []].append(service)
    }

    /// The services of one type, in the order in which they were provided.
    public func all<Service>(_: Service.Type) -> [Service] {
        runtime.services[ObjectIdentifier(Service.self)]?.compactMap { $0 as? Service } ?? []
    }

    /// The first service of one type with this name. Ask once all plugins are made: the first call makes an index.
    public func first<Service>(_: Service.Type, named name: String, by naming: (Service) -> String) -> Service? {
        let index = shared("index of \(String(reflecting: Service.self))") { _ in
            Index(Dictionary(all(Service.self).map { (naming($0), $0) }) { first, _ in first })
        }
        return index.byName[name]
    }

    private final class Index<Service> {
        let byName: [String: Service]

        init(_ byName: [String: Service]) { self.byName = byName }
    }

    /// What the program's plugins have as their ``Plugin/extensions``, whether or not they are configured.
    public func extensions<Kind: Extension>(_: Kind.Type) -> [Kind] { runtime.extensions() }

    /// The names of another plugin's instances. Unlike its services they are known before it is made.
    public func instances(of pluginKey: String) -> [String] {
        runtime.instanceNames[pluginKey] ?? []
    }

    /// One object for all who ask under this name, made on first use. Its context stores values under `name`.
    public func shared<Part: AnyObject>(_ name: String, _ make: (Context) -> Part) -> Part {
        let part =
            runtime.sharedParts[name] as? Part ?? make(Context(runtime: runtime, config: runtime.root, owner: name))
        runtime.sharedParts[name] = part
        return part
    }
}
