extension DomainDescriptor {
    /// The domains that several plugins use. One that belongs to a single plugin is among its extensions.
    static var builtIn: [DomainDescriptor] {
        [
            alarmControlPanel, binarySensor, button, camera, climate, cover, deviceTracker, event, fan, humidifier,
            image, light, lock,
            number, person, scene, select, sensor, siren, `switch`, text, update, vacuum, valve, waterHeater,
        ]
    }
}
