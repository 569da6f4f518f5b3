extension DomainDescriptor {
    /// The domains that several plugins use. One that belongs to a single plugin is among its extensions.
    static var builtIn: [DomainDescriptor] {
        [binarySensor, button, cover, event, light, number, person, sensor, `switch`]
    }
}
