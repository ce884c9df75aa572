name: thumbnailer
namespace: media
replicas: 3
port: 8443
resources:
  cpu_cores: 2
  memory_mb: 4096
shutdown:
  grace_seconds: 30
labels:
  tier: backend
