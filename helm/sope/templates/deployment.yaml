{{- include "sope.checks" . -}}
{{- $server := .Values.server -}}
{{- $grace := add $server.drainDelaySeconds $server.drainSeconds 10 -}}
{{- $most := include "sope.mostReplicas" . | int -}}
{{- $capacity := .Values.capacity | default (include "sope.scarce" . | empty | ternary (add1 $most) 1) | int -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "sope.metadata" (list $ "") | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ $most }}
  {{- end }}
  selector:
    matchLabels: {{- include "sope.selector" . | nindent 6 }}
  progressDeadlineSeconds: {{ add $grace $server.startupSeconds 300 }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      {{- if gt $capacity $most }}
      maxSurge: 1
      maxUnavailable: 0
      {{- else }}
      {{- /* An old pod must go first. Those past the capacity may be Pending, and count too. */}}
      maxSurge: 0
      maxUnavailable: {{ sub $most $capacity | add1 }}
      {{- end }}
  template:
    metadata:
      labels: {{- merge (include "sope.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- /* For a Prometheus with no Operator. Beside a ServiceMonitor, they would double each series. */}}
      {{- $scrape := ternary dict (dict "prometheus.io/scrape" "true" "prometheus.io/port" "9464") .Values.monitoring.serviceMonitor }}
      {{- with merge (deepCopy .Values.podAnnotations) $scrape }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "sope.pod" . | nindent 6 }}
      terminationGracePeriodSeconds: {{ $grace }}
      {{- with .Values.runtimeClassName }}
      runtimeClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- if .Values.affinity }}
      affinity: {{- toYaml .Values.affinity | nindent 8 }}
      {{- else if ne .Values.gpu.mode "none" }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              {{- /* NotIn also holds on a node that GPU Feature Discovery has not labelled. */}}
              - matchExpressions:
                  - {key: nvidia.com/gpu.compute.major, operator: NotIn, values: ["3", "5", "6", "7"]}
                  {{- if eq .Values.gpu.mode "whole" }}
                  - {key: nvidia.com/gpu.sharing-strategy, operator: NotIn, values: [time-slicing, mps]}
                  {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "sope.selector" $ | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - name: server
          {{- include "sope.container" . | nindent 10 }}
          command: [sope-server]
          {{- with $server.extraArgs }}
          args: {{- toYaml . | nindent 12 }}
          {{- end }}
          env: {{- include "sope.env" . | nindent 12 }}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: probes, containerPort: 50052}
            - {name: metrics, containerPort: 9464}
          {{- /* The kubelet's probes are plaintext, so they have a port that serves only health. */}}
          startupProbe:
            grpc: {port: 50052, service: readiness}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: {{ div $server.startupSeconds 2 }}
          readinessProbe:
            grpc: {port: 50052, service: readiness}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            grpc: {port: 50052, service: liveness}
            periodSeconds: 10
            timeoutSeconds: 5
          resources: {{- include "sope.resources" . | nindent 12 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: cache, mountPath: /var/cache/sope}
            {{- if eq .Values.model.source "volume" }}
            - {name: model, mountPath: /models, readOnly: true}
            {{- end }}
            {{- if .Values.tls.enabled }}
            - {name: tls, mountPath: /etc/sope/tls, readOnly: true}
            {{- end }}
            {{- if .Values.tls.clientCASecret }}
            - {name: client-ca, mountPath: /etc/sope/client-ca, readOnly: true}
            {{- end }}
            {{- if .Values.auth.tokens }}
            - {name: tokens, mountPath: /etc/sope/tokens, readOnly: true}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- $claim := include "sope.claim" . }}
        {{- if and $claim (eq .Values.model.source "hub") }}
        - {name: cache, persistentVolumeClaim: {claimName: {{ quote $claim }}}}
        {{- else }}
        - {name: cache, emptyDir: {}}
        {{- end }}
        {{- if eq .Values.model.source "volume" }}
        - {name: model, persistentVolumeClaim: {claimName: {{ quote $claim }}, readOnly: true}}
        {{- end }}
        {{- if .Values.tls.enabled }}
        - name: tls
          secret: {secretName: {{ include "sope.tlsSecret" . | quote }}, defaultMode: 0440}
        {{- end }}
        {{- with .Values.tls.clientCASecret }}
        - name: client-ca
          secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}
        {{- end }}
        {{- if .Values.auth.tokens }}
        - name: tokens
          secret: {secretName: {{ include "sope.tokenSecret" . | quote }}, defaultMode: 0440}
        {{- end }}
