name: customer-exports
access: private
encryption: aes256
region: us-east
versioning: enabled
owner: analytics
